from django.apps.registry import Apps
from django.db import migrations, models
from django.db.models import Q


def mark_removed(apps: Apps, _: object) -> None:
    """A task with labels always got a part, so if it has none, that was deleted.

    So did one without labels, unless its video is still due or could not be read. The row does not show the latter, so
    wherever anything has been deleted, this errs on the side of not fetching a deleted patient's video again.
    """
    deletions = apps.get_model("indexer", "LogEntry").objects.filter(kind="deleted")
    was_fetched = ~Q(version="") & Q(connection__project__in=deletions.values("project"))
    tasks = apps.get_model("indexer", "LinkedTask").objects
    tasks.filter(Q(annotated=True) | was_fetched, part=None).update(removed=True, path="")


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
