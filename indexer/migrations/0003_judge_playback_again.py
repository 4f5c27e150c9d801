"""The first release gave browsers some videos whose frames they show wrongly. Workers look at each video again."""

from django.apps.registry import Apps
from django.db import migrations


def queue_playback(apps: Apps, _: object) -> None:
    jobs = apps.get_model("indexer", "Job")
    cases = apps.get_model("annotations", "Case").objects.filter(parts__video__isnull=False).distinct()
    jobs.objects.bulk_create(jobs(kind="playback", project_id=case.project_id, case=case) for case in cases)


class Migration(migrations.Migration):
    dependencies = [("indexer", "0002_cache_table")]
    operations = [migrations.RunPython(queue_playback, migrations.RunPython.noop)]
