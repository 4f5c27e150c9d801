import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotations", "0012_blind_readings")]

    operations = [
        migrations.AddField(
            model_name="label",
            name="position",
            field=models.PositiveIntegerField(blank=True, help_text="Where people see it. Empty is last.", null=True),
        ),
        migrations.CreateModel(
            name="Definition",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField(help_text="As a label's, or the start of several.")),
                ("meaning", models.TextField(blank=True)),
                ("starts", models.TextField(blank=True)),
                ("ends", models.TextField(blank=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="definitions",
                        to="annotations.project",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("project", "key"), name="one_definition_per_key")]
            },
        ),
        migrations.CreateModel(
            name="Example",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start_us", models.PositiveBigIntegerField()),
                ("duration_us", models.PositiveBigIntegerField(help_text="May run into later parts.")),
                ("chosen_at", models.DateTimeField(auto_now=True)),
                (
                    "definition",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="example", to="annotations.definition"
                    ),
                ),
                (
                    "part",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="examples", to="annotations.part"
                    ),
                ),
            ],
        ),
    ]
