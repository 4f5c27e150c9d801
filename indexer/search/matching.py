"""Finding stretches by words, or by their labels, events, length, case, comments and what follows them."""

from dataclasses import dataclass
from itertools import chain
from typing import overload

import numpy as np
from django.db.models import Case as Switch
from django.db.models import IntegerField, QuerySet, When

from annotations import viewer
from annotations.errors import Refusal
from annotations.models import Case, Comment, Project
from indexer.library.clips import Card, around
from indexer.library.index import Library
from indexer.library.label_table import Ints, LabelTable, Mask
from indexer.library.runs import STRIDE, Runs
from indexer.library.timeline_table import TimelineTable
from indexer.search.comments import comment_runs
from indexer.search.options import Query
from indexer.search.subjects import Subject
from indexer.search.understanding import Understanding, understand
from indexer.search.vocabulary import Vocabulary
from indexer.search.worded import Worded


@dataclass(frozen=True)
class Hits:
    """For each step of a sequence, some runs and the places in them that were found. The first step's are rising."""

    steps: list[tuple[Runs, Ints]]

    def __getitem__(self, which: Mask | list[int]) -> "Hits":
        return Hits([(runs, places[which]) for runs, places in self.steps])

    @property
    def checked(self) -> Mask:
        checked: Mask = np.logical_and.reduce([runs.checked[places] for runs, places in self.steps])
        return checked


class Results:
    """In the order of case names, then of time. Cards are made only for the slice that is asked for."""

    def __init__(self, library: Library, vocabulary: Vocabulary, query: Query) -> None:
        self._library, self._query, labels = library, query, library.labels
        self.meaning = understand(vocabulary, query.q) if query.q else None
        self._first = _subject(labels, query, self.meaning)
        self._then = _sequel(labels, query, self.meaning)
        self._during = labels.type_named(query.during_event) if query.during_event else None
        self._comments = _comments(library, query.comment) if query.comment else None

        self._cases = query.cases.apply(library.project)
        self._order = library.numbers(_in_order(self._cases, library.project).values_list("pk", flat=True))
        self._hits = {table: self._search(table, rows) for table, rows in library.split(self._order)}
        self._counts = library.gather(lambda table: np.diff(self._row_edges(table)))[self._order]
        self.case_count = int(np.count_nonzero(self._counts))

    @property
    def subject(self) -> str:
        """The labels and events that were asked for, as a name for a collection of the results."""
        query = self._query
        first = [self.meaning and self.meaning.subject, query.event, *query.names.values()]
        then = [f"then {name}" for name in (query.then_event, *query.then.values()) if name]
        return ", ".join(name for name in (*first, *then) if name)[:200]

    def __len__(self) -> int:
        return int(self._counts.sum())

    @overload
    def __getitem__(self, which: int) -> Card: ...
    @overload
    def __getitem__(self, which: slice) -> list[Card]: ...
    def __getitem__(self, which: int | slice) -> Card | list[Card]:
        if isinstance(which, int):
            return self[which : which + 1][0]
        places, ends = np.arange(*which.indices(len(self))), np.cumsum(self._counts)
        at = np.searchsorted(ends, places, side="right")
        numbers, ranks = self._order[at], places - (ends - self._counts)[at]
        cases = self._cases.filter(pk__in=set(self._library.ids[numbers].tolist()))
        names = {case.pk: str(case) for case in cases.only("project", "name", "private_name")}
        return [self._card(*each, names) for each in zip(numbers.tolist(), ranks.tolist(), strict=True)]

    def _search(self, table: TimelineTable, rows: Mask) -> Hits:
        query, (runs, wanted) = self._query, self._first.find(table)
        if query.checked == "case":
            rows = rows & table.reviewed
        wanted &= np.repeat(rows, np.diff(_case_edges(table, runs)))
        if query.shortest is not None:
            wanted &= runs.duration >= query.shortest
        if query.longest is not None:
            wanted &= runs.duration <= query.longest
        if self._during is not None:
            during = table.events.of(self._during)
            wanted &= runs.overlap(during.start, during.end)
        if self._comments is not None:
            comments = comment_runs(table, self._comments, np.zeros(len(self._comments), np.int64))
            wanted &= runs.overlap(comments.start, comments.end)
        first = np.flatnonzero(wanted)
        hits = self._followed(table, runs, first, self._then) if self._then else Hits([(runs, first)])
        return hits[hits.checked == (query.checked == "yes")] if query.checked in ("yes", "no") else hits

    def _followed(self, table: TimelineTable, runs: Runs, first: Ints, subject: Subject | Worded) -> Hits:
        """Events overlap what is around them, so with an event on either side it is enough to begin later."""
        later, wanted = subject.find(table)
        candidates, earliest = np.flatnonzero(wanted), runs.end[first]
        if self._query.event or self._query.then_event or self._query.flag or self._query.q:
            may_overlap = (runs.label[first] >= len(table.labels.labels)) | subject.is_of_events
            earliest = np.where(may_overlap, runs.start[first] + 1, earliest)
        at = np.searchsorted(later.start[candidates], earliest)
        found = at < len(candidates)
        first, then = first[found], candidates[at[found]]
        start, end = later.start[then], runs.end[first]
        if self._query.within is None:
            starts = np.append(table.segments.start, len(table.ids) * STRIDE)
            nothing_between = start <= starts[np.searchsorted(starts, end)]
            soon = nothing_between & (start // STRIDE == end // STRIDE)
        else:
            soon = start - end <= self._query.within
        return Hits([(runs, first[soon]), (later, then[soon])])

    def _row_edges(self, table: TimelineTable) -> Ints:
        """Where each row's hits begin, and the last one's end."""
        runs, first = self._hits[table].steps[0]
        return np.searchsorted(first, _case_edges(table, runs))

    def _card(self, number: int, rank: int, names: dict[int, str]) -> Card:
        table, row = self._library.locate(number)
        hit, labels = self._hits[table][[self._row_edges(table)[row] + rank]], self._library.labels
        steps = [next(runs[places].of_row(row).as_tuples()) for runs, places in hit.steps]
        title, note = self._first.describe(table, row, *steps[0][:3])
        if self._then:
            title += f", then {labels.path(steps[1][2], self._then.level_of(steps[1][2]))[-1]}"
        clips = [
            around(start, int(table.duration_us[row])) if start == end else (start, end) for start, end, *_ in steps
        ]
        start, end = min(start for start, _ in clips), max(end for _, end in clips)
        point = steps[0][0] if not self._then and steps[0][0] == steps[0][1] else None
        case_id = int(table.ids[row])
        last = steps[-1][2]
        level = (self._then or self._first).level_of(last) if 0 <= last < len(labels.labels) else None
        return Card(case_id, names.get(case_id, ""), start, end, title, bool(hit.checked[0]), note, point, level)


def _subject(labels: LabelTable, query: Query, meaning: Understanding | None) -> Subject | Worded:
    filtered = Subject(labels, query.names, query.event, query.flag)
    if not meaning:
        return filtered
    counts = query.names_a_subject or (query.is_about_stretches and not meaning.subject)
    return Worded(labels, meaning, filtered if counts else None)


def _sequel(labels: LabelTable, query: Query, meaning: Understanding | None) -> Subject | Worded | None:
    filtered = Subject(labels, query.then, query.then_event) if query.then or query.then_event else None
    if meaning and meaning.then:
        return Worded(labels, meaning.then, filtered)
    if query.within is not None and not filtered:
        raise Refusal("“Within” needs a label that follows, or an event. Choose one, or leave it empty.")
    return filtered


def _in_order(cases: QuerySet[Case], project: Project) -> QuerySet[Case]:
    """A name that the viewer may not see comes last, since its place among the others would tell how it starts."""
    if viewer.sees_file_names(project.pk):
        return cases
    return cases.order_by(Switch(When(private_name=True, then="pk"), default=0, output_field=IntegerField()), "name")


def _case_edges(table: TimelineTable, runs: Runs) -> Ints:
    """Where each row's runs begin, and the last one's end."""
    return np.searchsorted(runs.start, np.arange(len(table.ids) + 1) * STRIDE)


def _comments(library: Library, text: str) -> Ints:
    found = Comment.objects.filter(part__case__project=library.project, text__icontains=text).order_by()
    rows = found.values_list("part", "start_us", "duration_us")
    return np.fromiter(chain.from_iterable(rows), np.int64).reshape(-1, 3)
