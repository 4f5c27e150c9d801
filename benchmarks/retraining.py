"""What short labels cost: retraining on TEMSET's seven hours of labels, and pre-labelling. Only times are measured."""

import os
import shutil
from pathlib import Path

import numpy as np
from django.conf import settings

from benchmarks.corpus import ingest, labelled_timelines
from benchmarks.figures import Figure
from benchmarks.looping import looped_case
from benchmarks.programs import scopeline
from benchmarks.wide_cases import PART_SECONDS, slides, write_case
from indexer.models import Video
from inference.features.extraction import load_features
from inference.features.patches import PatchFiles, append_patches
from inference.features.spec import FeatureSpec

CASES, PARTS = 7, 6
PRELABELLED_SECONDS = 300


def run(data: Path) -> list[Figure]:
    truths, paths = labelled_timelines(data / "temset")
    clip, folder = data / "clips" / "round-border-480p.mp4", settings.HOME.scratch / "short-labels"
    part = slides(clip, settings.HOME.scratch / "slides.mp4")
    for number in range(CASES):
        write_case(folder / f"case-{number}", part, PARTS, truths[number], paths)
    project = f"--project={ingest(folder).name}"
    fill_the_cache(clip, PART_SECONDS)
    training = scopeline("train", project)

    with_patches = _prelabel(clip, project, "short")
    phases = settings.HOME.scratch / "long-labels"
    write_case(phases / "case", part, 1, np.arange(PART_SECONDS) * 2 // PART_SECONDS, [("First",), ("Second",)])
    scopeline("train", project := f"--project={ingest(phases).name}")
    return [
        Figure(f"Seconds to retrain on {CASES * PARTS * PART_SECONDS / 3600:.0f} encoded hours", training.seconds, 300),
        Figure("Peak megabytes of that", training.peak_megabytes),
        Figure(
            "Time to pre-label short labels, over that for long ones",
            with_patches / _prelabel(clip, project, "long"),
            1.3,
        ),
    ]


def fill_the_cache(clip: Path, part_seconds: int) -> None:
    """As if every second of every part were a frame of its own. Encoding that many would take hours."""
    spec, cache = FeatureSpec(), settings.HOME.features
    features = load_features(clip, "clip", spec, cache, with_patches=True)
    patches, frames = PatchFiles([spec.patches_file(cache, "clip")]), np.arange(part_seconds) % len(features)
    (cache / "part").mkdir()
    np.save(spec.cache_file(cache, "part"), features[frames])
    with spec.patches_file(cache, "part").open("wb") as file:
        for frame in frames:
            append_patches(file, patches[np.array([frame])], [1])
    for sha256 in Video.objects.values_list("sha256", flat=True):
        shutil.copytree(cache / "part", cache / sha256, copy_function=os.link, dirs_exist_ok=True)


def _prelabel(clip: Path, project: str, name: str) -> float:
    looped_case(clip, folder := settings.HOME.scratch / name, parts=1, part_seconds=PRELABELLED_SECONDS)
    return scopeline("prelabel", folder, project).seconds
