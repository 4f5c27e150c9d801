"""What the editor asks for after a save, on cases of 4 and 40 hours whose labels are TEMSET's, over and over.

A person has checked the labels up to the edit, and the rest are a model's.
"""

from itertools import cycle, islice
from pathlib import Path
from statistics import median
from time import process_time

import msgspec
import numpy as np
from msgspec.structs import replace

from annotations import timelines
from annotations.content import Content
from annotations.models import Case, Project
from annotations.segments import SECOND, Segment, union
from annotations.taxonomy.lookup import Taxonomy
from benchmarks.corpus import ingest
from benchmarks.figures import Figure
from indexer.features.grid import SampleGrid
from indexer.forecasting import causal
from indexer.forecasting.whole_case import whole_case
from indexer.jobs.foreground import raise_if_failed, run_in_foreground
from indexer.training.jobs import TRAIN, TrainingOptions
from inference.decoding.evidence import Decoding

PART_SECONDS, SEGMENTS_PER_PART, STRETCH_SECONDS = 720, 150, 600


def run(data: Path) -> list[Figure]:
    project = ingest(data / "temset")
    raise_if_failed(run_in_foreground(TRAIN, project, TrainingOptions()))
    return [figure for hours in (4, 40) for figure in _after_saves(project, hours)]


def _after_saves(project: Project, hours: int) -> list[Figure]:
    model, taxonomy = project.cases.exclude(trusted_revision=None)[0], Taxonomy(project)
    labels = cycle(each.label for each in timelines.read(model.trusted_revision, model.layout(), taxonomy).segments)
    case, length_us = project.cases.create(name=f"{hours} hours"), PART_SECONDS * SECOND // SEGMENTS_PER_PART
    segments = []
    for position in range(hours * 3600 // PART_SECONDS):
        part = case.parts.create(name=f"{position}.mp4", position=position, duration_us=PART_SECONDS * SECOND)
        for number, label in enumerate(islice(labels, SEGMENTS_PER_PART)):
            segments.append(Segment(part.pk, number * length_us, (number + 1) * length_us, label, 0.9))

    _store_causal(case, segments, list(taxonomy.labels))

    def after_edit(share: float) -> tuple[float, int]:
        edited = int(share * len(segments))
        segments[edited] = replace(segments[edited], label=segments[edited - 1].label, confidence=None)
        timelines.save_edit(case, None, Content(segments, union(segments[: edited + 1])), base=case.current_revision)
        start = process_time()
        found = whole_case(Case.objects.get(pk=case.pk), edited * length_us // SECOND, STRETCH_SECONDS)
        size = len(msgspec.json.encode(found))
        return process_time() - start, size

    first, _ = after_edit(0)
    seconds, sizes = zip(*map(after_edit, (0.1, 0.3, 0.5, 0.7, 0.9)), strict=True)
    return [
        Figure(f"{hours} hours: CPU seconds for the first forecasts", first),
        Figure(f"{hours} hours: CPU seconds for the forecasts after a save", median(seconds), 0.3),
        Figure(f"{hours} hours: kB in the reply", max(sizes) / 1000),
    ]


def _store_causal(case: Case, segments: list[Segment], label_ids: list[int]) -> None:
    """As if a model had seen each label as it came, and had been fairly sure of it."""
    number = case.project.model_versions.count() + 1
    version = case.project.model_versions.create(number=number, encoder="none", label_ids=label_ids, scores={})
    grid, classes = SampleGrid(case.layout().durations, SECOND), np.arange(len(label_ids))
    labels = np.append(0, grid.rasterise(segments, {label_id: place for place, label_id in enumerate(label_ids)}))
    posterior = (0.9 * np.eye(len(classes)) + 0.1 / len(classes)).astype(np.float16)[labels]
    causal.store(case, causal.parts_of(case), version, grid, Decoding(labels, posterior, classes))
