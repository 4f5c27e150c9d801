"""The memory that training needs for 500 hours of short labels. The cases repeat TEMSET's labels and one clip."""

from pathlib import Path

import numpy as np
from django.conf import settings

from benchmarks.corpus import ingest, labelled_timelines
from benchmarks.figures import Figure
from benchmarks.looping import looped_case
from benchmarks.programs import scopeline
from benchmarks.retraining import fill_the_cache
from benchmarks.wide_cases import slides, write_export

CASES, CASE_SECONDS = 200, 9000


def run(data: Path) -> list[Figure]:
    truths, paths = labelled_timelines(data / "temset")
    clip, folder = data / "clips" / "round-border-480p.mp4", settings.HOME.scratch / "library"
    part = slides(clip, settings.HOME.scratch / "slides.mp4")
    for number in range(CASES):
        videos = looped_case(part, folder / f"case-{number}", parts=1, part_seconds=CASE_SECONDS)
        write_export(videos, [np.resize(truths[number % len(truths)], CASE_SECONDS)], paths)
    project = ingest(folder)
    project.detects_out_of_body = False  # a real library was screened as it arrived
    project.save()
    fill_the_cache(clip, CASE_SECONDS)
    training = scopeline("train", f"--project={project.name}")
    return [
        Figure(f"Peak megabytes to train on {CASES * CASE_SECONDS // 3600} hours", training.peak_megabytes, 8000),
        Figure("Seconds for that", training.seconds),
    ]
