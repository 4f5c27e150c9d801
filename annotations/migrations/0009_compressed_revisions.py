import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotations", "0008_turns_and_case_fields")]

    operations = [
        migrations.AddField(
            "revision", "compressed", models.BinaryField(default=b"", help_text="Its `Rows`, as JSON.")
        ),
        migrations.AddField(
            "revision",
            "reference",
            models.ForeignKey(
                blank=True,
                help_text="An earlier revision of its timeline that it was compressed against, and that stands alone.",
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="annotations.revision",
            ),
        ),
        migrations.AddField(
            "timeline",
            "label_ids",
            models.JSONField(default=list, help_text="Every label that any of its revisions has used."),
        ),
    ]
