"""Sample cases, read the way that the product reads them."""

from pathlib import Path

from django.conf import settings

from annotations import timelines
from annotations.models import Project
from annotations.taxonomy.lookup import Taxonomy
from benchmarks.generated_video import write_videos
from benchmarks.wide_cases import write_export
from indexer.features.grid import SampleGrid
from indexer.features.training_set import training_set
from indexer.ingest.jobs import INGEST, ImportOptions
from indexer.jobs.foreground import raise_if_failed, run_in_foreground
from indexer.media.sources import examine
from inference.features.extraction import load_features
from inference.features.spec import FeatureSpec
from inference.progress import silent
from inference.recording import LabelPath, Labels, Recording


def ingest(folder: Path) -> Project:
    """A project named after a folder of cases."""
    project, _ = Project.objects.get_or_create(name=folder.name)
    raise_if_failed(run_in_foreground(INGEST, project, ImportOptions(paths=[str(folder)])))
    return project


def load_recordings(folder: Path) -> tuple[list[Recording], list[LabelPath], FeatureSpec]:
    spec = FeatureSpec()
    data = training_set(ingest(folder), spec, silent)
    return data.recordings, data.paths, spec


def labelled_timelines(folder: Path) -> tuple[list[Labels], list[LabelPath]]:
    """One label for each second of each case in a folder of exports."""
    project = ingest(folder)
    taxonomy = Taxonomy(project)
    classes = {label_id: index for index, label_id in enumerate(taxonomy.labels)}
    truths = []
    for case in project.cases.order_by("name"):
        assert case.trusted_revision
        segments = timelines.read(case.trusted_revision, case.layout(), taxonomy).segments
        truths.append(SampleGrid(case.layout().durations, FeatureSpec().interval_us).rasterise(segments, classes))
    return truths, [tuple(label.path) for label in taxonomy.labels.values()]


def generated_cases(folder: Path) -> tuple[list[Recording], list[LabelPath], dict[str, list[Path]]]:
    """Generated video for a folder of exports: its features with the real labels, and each case's file."""
    truths, paths = labelled_timelines(folder)
    videos = write_videos(truths, paths, settings.HOME.scratch / "generated")
    cases = []
    for video, labels in zip(videos, truths, strict=True):
        write_export([video], [labels], paths)
        features = load_features(video, examine(video).sha256, FeatureSpec(), settings.HOME.features)
        cases.append(Recording(video.stem, features, labels))
    return cases, paths, {video.stem: [video] for video in videos}
