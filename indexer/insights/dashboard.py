"""The charts of a project's operations. Each has what its template draws, and the table that it downloads as."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from annotations import viewer
from annotations.errors import Refusal
from annotations.models import Project
from annotations.segments import SECOND
from indexer.insights import drawing
from indexer.insights.cohort import Cohort
from indexer.insights.drawing import PERCENTILES, Spread
from indexer.insights.measures import SECONDS, Measure, event_measures, measures
from indexer.insights.trends import EVERYONE, panels, trends
from indexer.library.filters import CaseFilter
from indexer.library.index import Library
from indexer.library.label_table import ABSENT, LEVEL_KEYS
from indexer.library.ribbons import ribbon

CHARTS = ("ribbons", "durations", "fluency", "events", "transitions", "trends")
MOST_CASES = 20
MOST_ARCS = 40
MOST_SURGEONS = 12


@dataclass(frozen=True)
class Chart:
    drawn: Any
    header: list[str]
    rows: Iterable[Sequence[object]]
    note: str = ""


class Dashboard:
    def __init__(self, project: Project, cases: CaseFilter, unreviewed: bool, level: str, measure: str) -> None:
        self.library = Library(project)
        self.cohort, self.labels = Cohort(self.library, cases, unreviewed), self.library.labels
        self.level = self.labels.level(level)
        self.level_key, self.names = LEVEL_KEYS[self.level], self.labels.names[self.level]
        self._fluency, self._events = measures(self.labels), event_measures(self.labels)
        self.measures = self._fluency | self._events
        if measure not in self.measures:
            raise Refusal(f"This project has no measure named “{measure}”. It has {', '.join(self.measures)}.")
        self.measure = self.measures[measure]

    def chart(self, name: str) -> Chart:
        chart: Chart = getattr(self, name)
        return chart

    @cached_property
    def ribbons(self) -> Chart:
        ids, days = self.cohort.ids, self.cohort.days.astype(np.int64)  # a case without a date is then the earliest
        latest = ids[np.lexsort((ids, days))[::-1][:MOST_CASES]].tolist()
        titles = {case.pk: str(case) for case in self.library.project.cases.filter(pk__in=latest)}
        places = dict(zip(latest, map(self.library.locate, self.library.numbers(latest).tolist()), strict=True))
        lengths = {pk: int(timelines.duration_us[row]) for pk, (timelines, row) in places.items()}
        longest = max(lengths.values(), default=1)
        drawn = [
            (titles[pk], self.cohort.links(case=pk), ribbon(*place, self.level, longest), lengths[pk])
            for pk, place in places.items()
        ]
        rows = (
            (titles[pk], self.names[name], start / SECOND, end / SECOND)
            for pk, (timelines, row) in places.items()
            for start, end, label, _ in timelines.runs(self.level).of_row(row).as_tuples()
            if (name := self.labels.name[self.level][label]) != ABSENT
        )
        note = f"The latest {MOST_CASES} of {len(ids):,}." if len(ids) > MOST_CASES else ""
        return Chart(drawn, ["case", self.level_key, "start", "end"], rows, note)

    @cached_property
    def durations(self) -> Chart:
        seconds = self.labels.by_name(self.cohort.seconds, self.level)
        spreads = [
            Spread(name, SECONDS, values[values > 0], self.cohort.link(self.level, name))
            for name, values in zip(self.names, seconds.T, strict=True)
            if values.any()
        ]
        return _spreads(self.level_key, Spread.on_one_scale(spreads))

    @cached_property
    def fluency(self) -> Chart:
        return self._measured(self._fluency.values())

    @cached_property
    def events(self) -> Chart:
        return self._measured(self._events.values())

    @cached_property
    def transitions(self) -> Chart:
        made = []
        for timelines, chosen in self.library.split(self.cohort.numbers):
            rows, codes, times = timelines.moves(self.level)
            made.append((codes, times * chosen[rows]))
        counts = np.bincount(*map(np.concatenate, zip(*made, strict=True)))
        names, size = self.names, len(self.names)
        found: list[int] = sorted(np.flatnonzero(counts).tolist(), key=lambda code: -counts[code])
        table = [(names[code // size], names[code % size], int(counts[code])) for code in found]
        shown = {
            (source, target): (count, self.cohort.link(self.level, source, **{f"then_{self.level_key}": target}))
            for source, target, count in table[:MOST_ARCS]
        }
        note = f"The {MOST_ARCS} commonest of {len(table):,}." if len(table) > MOST_ARCS else ""
        return Chart(drawing.arc_diagram(self.names, shown) if shown else None, ["from", "to", "count"], table, note)

    @cached_property
    def trends(self) -> Chart:
        cohort, project = self.cohort, self.library.project
        cases = list(zip(cohort.surgeons, cohort.days.tolist(), cohort.values(self.measure.of).tolist(), strict=True))
        if not cohort.links.base["surgeon"] and not viewer.sees_every_surgeon(project.pk):
            shown = {name for name in set(cohort.surgeons) if viewer.sees_surgeon(project.pk, name)}
            cases = [(EVERYONE, day, value) for _, day, value in cases] + [each for each in cases if each[0] in shown]
        found = trends(cases)
        drawn = panels(dict(islice(found.items(), MOST_SURGEONS)), self.measure, self.cohort.links) if found else None
        rows = ((name, each.since, each.until, each.cases, each.median) for name in found for each in found[name])
        note = f"The {MOST_SURGEONS} surgeons with most cases, of {len(found)}." if len(found) > MOST_SURGEONS else ""
        return Chart(drawn, ["surgeon", "from", "to", "cases", f"median_{self.measure.key}"], rows, note)

    def _measured(self, chosen: Iterable[Measure]) -> Chart:
        spreads = (self.cohort.spread(each, self.cohort.links) for each in chosen)
        return _spreads("measure", [each for each in spreads if each.count])


def _spreads(subject: str, spreads: list[Spread]) -> Chart:
    header = [subject, "unit", "cases", *(f"percentile_{each}" for each in PERCENTILES)]
    return Chart(spreads, header, ((each.name, each.unit.name, each.count, *each.percentiles) for each in spreads))
