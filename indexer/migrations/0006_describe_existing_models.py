"""Fills in, for models and forecasters that exist already, what new ones are given when they are stored."""

from typing import Any

from django.db import migrations
from django.db.models import Max


def describe(apps: Any, schema_editor: Any) -> None:
    videos = apps.get_model("indexer", "Video").objects
    generated = set(videos.filter(part__case__project__synthetic=True).values_list("sha256", flat=True))
    for version in apps.get_model("indexer", "ModelVersion").objects.all():
        is_trained = bool(version.job and version.job.kind == "train")
        # The scores also list the cases that have been deleted since.
        counts = version.training_revisions.count(), len(version.scores.get("cases", [])), int(is_trained)
        version.case_count = max(counts)
        version.synthetic = (is_trained and version.project.synthetic) or not generated.isdisjoint(version.video_hashes)
        version.save(update_fields=["case_count", "synthetic"])
        if is_trained:
            forecasters = version.project.forecasters
            cohorts = set(forecasters.filter(job=version.job).values_list("cohort", flat=True))
            forecasters.filter(cohort__in=cohorts).update(model_version=version)
    for project in apps.get_model("annotations", "Project").objects.annotate(latest=Max("forecasters__cohort")):
        project.forecasters.filter(cohort=project.latest).update(active=True)


class Migration(migrations.Migration):
    dependencies = [("indexer", "0005_model_lifecycle")]

    operations = [migrations.RunPython(describe, migrations.RunPython.noop)]
