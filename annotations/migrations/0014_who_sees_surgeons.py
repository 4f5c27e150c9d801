from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotations", "0013_label_order_and_definitions")]

    operations = [
        migrations.AddField(
            model_name="membership",
            name="operates_as",
            field=models.CharField(
                blank=True, help_text="The surgeon's name on the cases that are this member's own.", max_length=100
            ),
        ),
        migrations.AddField(
            model_name="project",
            name="surgeons_seen_by",
            field=models.CharField(
                choices=[("admins", "Admins"), ("surgeons", "Admins and all surgeons"), ("members", "Every member")],
                default="admins",
                help_text="Who sees who operated on each case, and so figures by surgeon. Everyone sees their own.",
                max_length=20,
            ),
        ),
    ]
