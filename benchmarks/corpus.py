"""Sample cases, read the way that the product reads them."""

import shutil
from pathlib import Path

from django.conf import settings

from annotations.models import Project
from annotations.taxonomy.lookup import Taxonomy
from indexer.features.learnable import timelines_without_video
from indexer.features.training_set import training_set
from indexer.ingest.jobs import INGEST, ImportOptions
from indexer.jobs.foreground import raise_if_failed, run_in_foreground
from inference.classifiers.stalnet.preset import DEFAULT
from inference.features.spec import FeatureSpec
from inference.progress import silent
from inference.recording import LabelPath, Labels, Recording

# These folders hold exports alone, for the videos of another.
VIDEOS_OF = {"cholec80-instruments": "cholec80"}


def ingest(folder: Path) -> Project:
    """A project named after a folder of cases."""
    project, _ = Project.objects.get_or_create(name=folder.name)
    if videos := VIDEOS_OF.get(folder.name):
        joined = settings.HOME.scratch / folder.name
        shutil.copytree(folder.with_name(videos), joined, ignore=shutil.ignore_patterns("*.json"))
        folder = shutil.copytree(folder, joined, dirs_exist_ok=True)
    raise_if_failed(run_in_foreground(INGEST, project, ImportOptions(paths=[str(folder)])))
    return project


def load_recordings(folder: Path) -> tuple[list[Recording], list[LabelPath], FeatureSpec]:
    spec = FeatureSpec()
    data = training_set(ingest(folder), spec, DEFAULT, silent)
    return data.recordings, data.paths, spec


def labelled_timelines(folder: Path) -> tuple[list[Labels], list[LabelPath]]:
    """One label for each second of each case in a folder of exports."""
    taxonomy = Taxonomy(project := ingest(folder))
    paths = [tuple(label.path) for label in taxonomy.labels.values()]
    return timelines_without_video(project, taxonomy, None, FeatureSpec().interval_us), paths
