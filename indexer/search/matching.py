"""Finding stretches by their labels, length, case, comments and what follows them."""

from dataclasses import dataclass
from itertools import chain
from typing import overload

import numpy as np

from annotations.models import Comment
from indexer.library.clips import Card
from indexer.library.index import Library
from indexer.library.label_table import Ints, Mask
from indexer.library.timeline_table import STRIDE, Runs, TimelineTable
from indexer.search.options import Query


@dataclass(frozen=True)
class Hits:
    """Places in a table's runs, rising. For a sequence, also those of the runs that follow."""

    first: Ints
    then: Ints | None = None


class Results:
    """In the order of case names, then of time. Cards are made only for the slice that is asked for."""

    def __init__(self, library: Library, query: Query) -> None:
        self._library, self._query, labels = library, query, library.labels
        last = len(labels.levels) - 1
        self._level = last if query.flag else max(query.names, default=last)
        self._then_level = max(query.then, default=last)
        self._wanted = labels.matching(query.names) & (labels.flags[query.flag] if query.flag else True)
        self._wanted_next = labels.matching(query.then)
        self._comments = _comments(library, query.comment) if query.comment else None

        self._cases = query.cases.apply(library.project)
        self._order = library.numbers(self._cases.values_list("pk", flat=True))
        self._hits = {table: self._search(table, rows) for table, rows in library.split(self._order)}
        self._counts = library.gather(lambda table: np.diff(self._row_edges(table)))[self._order]
        self.case_count = int(np.count_nonzero(self._counts))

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
        names = dict(self._cases.filter(pk__in=set(self._library.ids[numbers].tolist())).values_list("pk", "name"))
        return [self._card(*each, names) for each in zip(numbers.tolist(), ranks.tolist(), strict=True)]

    def _search(self, table: TimelineTable, rows: Mask) -> Hits:
        query, runs = self._query, table.runs(self._level)
        if query.checked == "case":
            rows = rows & table.reviewed
        wanted = np.repeat(rows, np.diff(self._case_edges(table))) & self._wanted[runs.label]
        if query.shortest is not None:
            wanted &= runs.duration >= query.shortest
        if query.longest is not None:
            wanted &= runs.duration <= query.longest
        if self._comments is not None:
            wanted &= _commented(table, runs, self._comments)
        hits = self._followed(table, np.flatnonzero(wanted)) if query.then else Hits(np.flatnonzero(wanted))
        if query.checked in ("yes", "no"):
            kept = self._checked(table, hits) == (query.checked == "yes")
            hits = Hits(hits.first[kept], None if hits.then is None else hits.then[kept])
        return hits

    def _followed(self, table: TimelineTable, first: Ints) -> Hits:
        later, end = table.runs(self._then_level), table.runs(self._level).end[first]
        candidates = np.flatnonzero(self._wanted_next[later.label])
        at = np.searchsorted(later.start[candidates], end)
        found = at < len(candidates)
        first, end, then = first[found], end[found], candidates[at[found]]
        start = later.start[then]
        if self._query.within is None:
            nothing_between = table.segments.start[np.searchsorted(table.segments.start, end)] == start
            soon = nothing_between & (start // STRIDE == end // STRIDE)
        else:
            soon = start - end <= self._query.within
        return Hits(first[soon], then[soon])

    def _checked(self, table: TimelineTable, hits: Hits) -> Mask:
        checked = table.runs(self._level).checked[hits.first]
        return checked if hits.then is None else checked & table.runs(self._then_level).checked[hits.then]

    def _case_edges(self, table: TimelineTable) -> Ints:
        """Where each row's runs begin, and the last one's end."""
        return np.searchsorted(table.runs(self._level).start, np.arange(len(table.ids) + 1) * STRIDE)

    def _row_edges(self, table: TimelineTable) -> Ints:
        """The same for its hits."""
        return np.searchsorted(self._hits[table].first, self._case_edges(table))

    def _card(self, number: int, rank: int, names: dict[int, str]) -> Card:
        table, row = self._library.locate(number)
        hits, place, labels = self._hits[table], [self._row_edges(table)[row] + rank], self._library.labels
        hit = Hits(hits.first[place], None if hits.then is None else hits.then[place])
        run = last = table.runs(self._level)[hit.first]
        title = labels.title(run.label[0], self._level)
        if hit.then is not None:
            last = table.runs(self._then_level)[hit.then]
            title += f", then {labels.labels[last.label[0]].path[self._then_level]}"
        case_id, start, end = int(table.ids[row]), int(run.start[0] % STRIDE), int(last.end[0] % STRIDE)
        return Card(case_id, names.get(case_id, ""), start, end, title, bool(self._checked(table, hit)[0]))


def _comments(library: Library, text: str) -> Ints:
    found = Comment.objects.filter(part__case__project=library.project, text__icontains=text).order_by()
    rows = found.values_list("part", "start_us", "duration_us")
    return np.fromiter(chain.from_iterable(rows), np.int64).reshape(-1, 3)


def _commented(table: TimelineTable, runs: Runs, comments: Ints) -> Mask:
    start, here = table.place(comments[:, 0], comments[:, 1])
    start = start[here]
    end = start + comments[here, 2].clip(1, STRIDE - start % STRIDE)
    begun, over = np.searchsorted(np.sort(start), runs.end), np.searchsorted(np.sort(end), runs.start, side="right")
    return begun > over
