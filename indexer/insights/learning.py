"""One surgeon's figures by case number, against the spread of their peers."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from annotations import viewer
from annotations.errors import Refusal
from annotations.models import Project
from indexer.insights.cohort import Cohort
from indexer.insights.curves import MOST_LINKED, Curve, Point
from indexer.insights.dashboard import Chart
from indexer.insights.drawing import PERCENTILES, SMALL_SAMPLE, Spread
from indexer.insights.measures import SECONDS, Measure, Unit, event_measures, measures
from indexer.library.filters import CaseFilter, SearchLinks
from indexer.library.index import Library
from indexer.library.label_table import LEVEL_KEYS, Floats, Ints

# If one colleague had more of the peers' cases, the middle half of the spread could be wholly theirs.
LARGEST_SHARE = 0.75


def is_pooled(colleagues: Ints) -> bool:
    """Whether the spread of some cases is nobody's in particular, given a number for the surgeon of each."""
    return len(colleagues) >= SMALL_SAMPLE and bool(np.bincount(colleagues).max() < LARGEST_SHARE * len(colleagues))


def _where_it_occurs(seconds: Floats) -> Floats:
    return np.where(seconds > 0, seconds, np.nan)


class LearningCurves:
    """Of the surgeon that `cases` names. Its other filters narrow their cases and their peers' alike."""

    def __init__(self, project: Project, cases: CaseFilter, unreviewed: bool, level: str) -> None:
        if not cases.surgeon:
            raise Refusal("Choose a surgeon.")
        # Numbered before filtering, so that a surgeon's 40th case is their 40th under any filter.
        theirs = CaseFilter(surgeon=cases.surgeon).apply(project).order_by("operated_on", "pk")
        in_order = list(theirs.exclude(operated_on=None).values_list("pk", flat=True))
        self.project, self.surgeon, self.dated = project, cases.surgeon, len(in_order)
        self.links = SearchLinks.among(project, cases, checked=None if unreviewed else "case")

        self.cohort = cohort = Cohort(Library(project), replace(cases, surgeon=None), unreviewed)
        self.labels, self.level = cohort.labels, cohort.labels.level(level)
        self.level_key, self.level_name = LEVEL_KEYS[self.level], self.labels.levels[self.level].lower()

        places = {pk: place for place, pk in enumerate(cohort.ids.tolist())}
        counted = {number: pk for number, pk in enumerate(in_order, 1) if pk in places}
        self.numbers, self._ids = np.array(list(counted), dtype=np.int64), list(counted.values())
        self._own = np.array([places[pk] for pk in self._ids], dtype=np.int64)

        names, colleagues = np.unique([name.lower() for name in cohort.surgeons], return_inverse=True)
        is_own, is_unnamed = ((names == name)[colleagues] for name in (self.surgeon.lower(), ""))
        self.undated = int(is_own.sum()) - len(self._own)
        # A case without a surgeon may be this one's own.
        self._peers = np.flatnonzero(~is_own & ~is_unnamed)
        self._colleagues: NDArray[np.int64] = colleagues[self._peers]
        self._sees_everyone = viewer.sees_every_surgeon(project.pk)

    @cached_property
    def length(self) -> Curve:
        return self._measured(measures(self.labels)["length"])

    @cached_property
    def sections(self) -> dict[str, list[Curve]]:
        """By title, and only the curves that have a point."""
        labels, level = self.labels, self.level
        seconds = labels.by_name(self.cohort.seconds, level)
        durations = [
            self._curve(name, SECONDS, _where_it_occurs(values), {self.level_key: name}, colour)
            for (name, colour), values in zip(labels.legend(level).items(), seconds.T, strict=True)
        ]
        others = [each for key, each in measures(labels).items() if key != "length"]
        adverse = [each for each in others if each.search.get("flag") == "adverse_event"]
        found = {
            f"Time per {self.level_name}": [self.length, *durations],
            "Events": list(map(self._measured, [*adverse, *event_measures(labels).values()])),
            "Fluency": [self._measured(each) for each in others if each not in adverse],
        }
        return {title: shown for title, curves in found.items() if (shown := [each for each in curves if each.count])}

    @property
    def table(self) -> Chart:
        peers = ["peer_cases", *(f"peer_percentile_{each}" for each in PERCENTILES)]
        return Chart(None, ["measure", "unit", "case_number", "case", "date", "value", *peers], self._rows())

    def _rows(self) -> Iterator[list[object]]:
        for curve in (curve for curves in self.sections.values() for curve in curves):
            peers = [curve.peers.count, *curve.peers.percentiles] if curve.peers else [None] * (1 + len(PERCENTILES))
            for number, value in zip(curve.numbers.tolist(), curve.values.tolist(), strict=True):
                point = self._points[number]
                yield [curve.name, curve.unit.name, number, point.name, point.day, value, *peers]

    def _measured(self, measure: Measure) -> Curve:
        values = self.cohort.values(measure.of)
        if measure.is_event_total:
            values = _where_it_occurs(values)
        return self._curve(measure.title, measure.unit, values, measure.search, measure.colour)

    def _curve(self, name: str, unit: Unit, values: Floats, search: dict[str, str], colour: str) -> Curve:
        own, theirs = values[self._own], values[self._peers]
        known, colleagues = ~np.isnan(own), self._colleagues[~np.isnan(theirs)]
        # For each figure by itself, since only one colleague may ever do some step.
        is_shown = len(colleagues) > 0 if self._sees_everyone else is_pooled(colleagues)
        peers = Spread(name, unit, theirs, "") if is_shown else None
        points = self._points if len(own) <= MOST_LINKED else {}
        return Curve(
            name, unit, colour, self.links(**search), self.numbers[known], own[known], self.dated, peers, points
        )

    @cached_property
    def _points(self) -> dict[int, Point]:
        """By case number."""
        cases = self.project.cases.only("project", "name", "private_name", "operated_on").in_bulk(self._ids)
        numbered = zip(self.numbers.tolist(), self._ids, strict=True)
        return {number: Point.of(cases[pk]) for number, pk in numbered}
