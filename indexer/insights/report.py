"""One operation, placed against others."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotations.errors import Refusal
from annotations.models import Case
from annotations.segments import SECOND, clock
from annotations.taxonomy.lookup import Taxonomy
from indexer.insights.cohort import Cohort
from indexer.insights.drawing import Spread
from indexer.insights.measures import SECONDS, Measure, event_measures, measures
from indexer.insights.note.note import Note
from indexer.library.clips import Card, around, new_clip
from indexer.library.filters import CaseFilter, SearchLinks
from indexer.library.index import Library, table_of
from indexer.library.label_table import LEVEL_KEYS, LabelTable
from indexer.library.ribbons import Stripe, event_lanes, ribbon
from indexer.library.runs import Runs
from indexer.library.timeline_table import TimelineTable
from indexer.models import Clip

MOMENT_US = 15 * SECOND
MOST_PHASES = 12
MOST_EVENTS = 6


@dataclass(frozen=True)
class Level:
    name: str
    stripes: list[Stripe]
    times: list[Spread]


class Report:
    def __init__(self, case: Case, cases: CaseFilter, unreviewed: bool) -> None:
        library = Library(case.project)
        self._library = library
        self.case, self.others = case, Cohort(library, cases, unreviewed, without=case.pk)
        self._table, self._row = table, row = library.locate(int(library.numbers([case.pk])[0]))
        self._links = SearchLinks.among(case.project, CaseFilter(case=case.pk))
        self.duration_us, self.labelled = int(table.duration_us[row]), bool(table.labelled[row])
        self.reviewed = bool(table.reviewed[row])
        self.ticks_us = [self.duration_us * quarter // 4 for quarter in range(5)]
        self.moments = key_moments(case, table)
        self.levels = [self._level(level, name) for level, name in enumerate(library.labels.levels)]
        self.measures = measures(library.labels)
        self.fluency = self._measured(self.measures.values())
        self.events, self.event_lanes = self._measured(event_measures(library.labels).values()), event_lanes(table, row)

    @cached_property
    def note(self) -> Note:
        return Note(self.case, self._library)

    def _measured(self, chosen: Iterable[Measure]) -> list[Spread]:
        own = ((each, float(each.of(self._table)[self._row])) for each in chosen)
        return [self.others.spread(each, self._links, value) for each, value in own if not np.isnan(value)]

    def _level(self, level: int, title: str) -> Level:
        labels, colours = self._table.labels, self._table.labels.legend(level)
        own, others = labels.by_name(self._table.seconds[self._row], level), labels.by_name(self.others.seconds, level)
        times = [
            Spread(name, SECONDS, values[values > 0], self._links(**{LEVEL_KEYS[level]: name}), seconds, colours[name])
            for name, seconds, values in zip(labels.names[level], own.tolist(), others.T, strict=True)
            if seconds
        ]
        return Level(title, ribbon(self._table, self._row, level), Spread.on_one_scale(times))


def highlights(case: Case) -> list[Clip]:
    """The key moments that have video, as clips that are not saved yet. No picture is in two of them."""
    layout, reached_us, found = case.layout(), 0, []
    with_video = set(case.parts.exclude(video=None).values_list("pk", flat=True))
    for card in key_moments(case, table_of([case], LabelTable(Taxonomy(case.project)))):
        spans = layout.between(max(card.start_us, reached_us), card.end_us)
        if spans and all(span.part in with_video for span in spans):
            found.append(new_clip(case, layout.start(spans[0]), card.end_us, card.title))
            reached_us = card.end_us
    if not found:
        raise Refusal(f"{case} has no key moment with video.")
    return found


def key_moments(case: Case, table: TimelineTable) -> list[Card]:
    """How each phase begins, the adverse events that took longest to control, points, and the longest pause."""
    row, labels = table.row(case.pk), table.labels
    phases = table.runs(0).of_row(row)
    firsts = np.sort(np.unique(labels.node[0][phases.label], return_index=True)[1])[:MOST_PHASES]
    adverse, pauses = table.adverse_events.of_row(row), table.flagged("idle").united(0).of_row(row)
    lasting, events, last = adverse[adverse.duration > 0], table.events.all.of_row(row), len(labels.levels) - 1
    # Adverse ones first, in case there are too many.
    points = events[events.duration == 0]
    points = points[np.argsort(~np.isin(points.label, adverse.label), kind="stable")[:MOST_EVENTS]]

    def cards(runs: Runs, level: int, title: str) -> list[Card]:
        return [
            Card(
                case.pk,
                str(case),
                start,
                min(end, start + MOMENT_US),
                title.format(name=labels.path(label, level)[-1], length=clock(end - start)),
                checked,
            )
            for start, end, label, checked in runs.as_tuples()
        ]

    found = [
        *cards(phases[firsts], 0, "{name} begins"),
        *cards(lasting[np.argsort(-lasting.duration)[:MOST_EVENTS]], last, "{name}, controlled in {length}"),
        *cards(pauses[np.argsort(-pauses.duration)[:1]], last, "Longest pause, {length}"),
        *(
            Card(case.pk, str(case), *around(at, int(table.duration_us[row])), labels.title(kind, 0), checked, "", at)
            for at, _, kind, checked in points.as_tuples()
        ),
    ]
    return sorted(found, key=lambda card: card.start_us)
