"""How well range events are found on real video: Cholec80's seven instruments, with each case held out in turn."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from annotations import timelines
from annotations.models import Case
from annotations.segments import SECOND, Event, EventCheck
from annotations.taxonomy import event_types
from annotations.taxonomy.lookup import Taxonomy
from benchmarks.corpus import ingest
from benchmarks.figures import Figure
from indexer.features.event_set import event_set
from inference.events.scores import TypeScores
from inference.events.training import EventRecipe
from inference.features.spec import FeatureSpec
from inference.progress import silent
from inference.recording import runs

TABLE_FRAME_RATE = 25


def run(data: Path) -> list[Figure]:
    project, spec = ingest(data / "cholec80"), FeatureSpec()
    for case in project.cases.all():
        import_instruments(case, data / "other-labels" / f"video{case.name.removeprefix('chole-')}-tool.txt")
    reviewed = event_set(project, spec, silent)
    recipe = EventRecipe([each.name for each in reviewed.types], spec)
    return figures(recipe.cross_validate(reviewed.cases, folds=len(reviewed.cases)))


def import_instruments(case: Case, table: Path) -> None:
    """The table has a row for each second of the whole case, and a column for each instrument."""
    rows, layout, taxonomy = np.genfromtxt(table, dtype=int, names=True), case.layout(), Taxonomy(case.project)
    starts = (rows["Frame"] * SECOND // TABLE_FRAME_RATE).tolist()
    edges, events, checks = [*starts, starts[-1] + SECOND], [], []
    for name in (rows.dtype.names or ())[1:]:
        type_id = (event_types.find(taxonomy, name) or event_types.add(taxonomy, name)).pk
        spans = [(edges[first], edges[stop]) for shown, first, stop in zip(*runs(rows[name]), strict=True) if shown]
        for part, at in layout.offsets.items():
            events += [Event(part, max(start - at, 0), end - at, type_id) for start, end in spans if end > at]
            checks.append(EventCheck(part, 0, edges[-1] - at, type_id))
    timelines.save_import(
        case,
        timelines.IMPORTED,
        {},
        taxonomy,
        author=None,
        note=table.name,
        events=layout.fit(events),
        event_checks=layout.fit(checks),
    )


def figures(types: Sequence[TypeScores]) -> list[Figure]:
    found = [Figure("Mean average precision", _mean(types, "average_precision"), 0.80, higher_is_better=True)]
    found += [
        Figure(f"Mean {name}", _mean(types, name)) for name in ("prevalence", "recall", "precision", "confidence")
    ]
    for each in types:
        found += [
            Figure(f"{each['name']}: {name}", _mean([each], name)) for name in ("average_precision", "prevalence")
        ]
    return found


def _mean(types: Sequence[Mapping[str, Any]], name: str) -> float:
    """A type of which nothing was marked has no precision, and counts as 0."""
    return fmean(each[name] or 0 for each in types)
