from django.apps.registry import Apps
from django.db import migrations, models


def mark_removed(apps: Apps, _: object) -> None:
    """A task with labels always got a part, so if it has none, that was deleted."""
    tasks = apps.get_model("indexer", "LinkedTask").objects
    tasks.filter(part=None, annotated=True).update(removed=True, path="")


class Migration(migrations.Migration):
    dependencies = [("indexer", "0006_describe_existing_models")]

    operations = [
        migrations.AddField(
            model_name="linkedtask",
            name="digest",
            field=models.CharField(blank=True, help_text="Of what its annotations said.", max_length=64),
        ),
        migrations.AddField(
            model_name="linkedtask",
            name="removed",
            field=models.BooleanField(default=False, help_text="Its part was deleted here, so it is not pulled again."),
        ),
        migrations.RunPython(mark_removed, migrations.RunPython.noop),
    ]
