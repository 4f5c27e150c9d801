"""Finding what the words in the search box mean."""

import numpy as np
from django.utils.text import Truncator

from annotations.models import Project
from indexer.library.filters import CaseFilter
from indexer.library.label_table import LEVEL_KEYS, Ints, LabelTable, Mask
from indexer.library.runs import STRIDE, Runs
from indexer.library.timeline_table import TimelineTable
from indexer.search.comments import comment_runs
from indexer.search.subjects import EVENT_DEPTH, Subject
from indexer.search.understanding import Understanding, holding
from indexer.search.vocabulary import Name

# Among the labels of runs, which count from 0. Comments count down from the last of these.
WHOLE_CASE, FIRST_COMMENT = -1, -2
NOTE_LENGTH = 200


class Moments:
    """What has any of these names. A name adds nothing inside a stretch that a name above it has found."""

    def __init__(self, labels: LabelTable, names: list[Name]) -> None:
        by_level = np.zeros((len(labels.levels), len(labels.labels)), dtype=bool)
        self._types = np.zeros(len(labels.event_types), dtype=bool)
        for name in names:
            if name.parameter == "event":
                self._types |= labels.type_named(name.value)
            elif name.parameter == "flag":
                by_level[-1] |= labels.flags[name.value]
                self._types |= labels.event_flags[name.value]
            else:
                level = LEVEL_KEYS.index(name.parameter)
                by_level[level] |= labels.name[level] == labels.names[level].index(name.value)
        self.level = np.where(by_level.any(0), by_level.argmax(0), -1)  # for each label
        self.is_of_events = bool(self._types.any())
        self.depth = EVENT_DEPTH if self.is_of_events else int(self.level.max(initial=0))

    def find(self, table: TimelineTable) -> Runs:
        found = table.events.of(self._types)
        for level in set(self.level.tolist()) - {-1}:
            runs = table.runs(level)
            found = runs[np.flatnonzero((self.level == level)[runs.label])].plus(found)
        return found


class Worded:
    """The smallest thing that is named sets the size of a result, whether the words or the filters name it."""

    def __init__(self, labels: LabelTable, meaning: Understanding, filtered: Subject | None) -> None:
        self._meaning, self._filtered, project = meaning, filtered, labels.taxonomy.project
        moments = (Moments(labels, term) for term in meaning.terms if not term[0].is_of_cases)
        self._moments = sorted(moments, key=lambda each: -each.depth)
        self._cases = [_case_ids(project, term) for term in meaning.terms if term[0].is_of_cases]
        self._comments = self._placed(meaning.comments)
        self._required = self._placed(holding(meaning.vocabulary, meaning.unnamed)) if meaning.unnamed else None
        self._filter_leads = bool(filtered and (not self._moments or filtered.depth >= self._moments[0].depth))

    def find(self, table: TimelineTable) -> tuple[Runs, Mask]:
        found = self._named(table)
        if len(self._comments[0]):
            comments = comment_runs(table, *self._comments)
            if self._required is not None and not self._moments:  # or they would be there twice
                comments = comments[~np.isin(comments.start, found.start)]
            found = found.plus(comments)
        if not self._filtered:
            return found, np.ones(len(found), dtype=bool)
        runs, wanted = self._filtered.find(table)
        smaller, larger = (runs[wanted], found) if self._filter_leads else (found, runs[wanted])
        return smaller, smaller.overlap(larger.start, larger.end)

    @property
    def is_of_events(self) -> bool:
        return self._filtered.is_of_events if self._filtered and self._filter_leads else self._moments[0].is_of_events

    def level_of(self, label: int) -> int:
        if self._filtered and self._filter_leads:
            return self._filtered.level
        levels = self._moments[0].level
        return int(levels[label]) if label < len(levels) else 0  # an event has no level

    def describe(self, table: TimelineTable, row: int, start: int, end: int, label: int) -> tuple[str, str]:
        """A title may become a chapter of a download, so it never holds a comment or the name of a case."""
        if label == WHOLE_CASE:
            return "Whole case", ""
        if label <= FIRST_COMMENT:
            text = self._meaning.vocabulary.comments.texts[FIRST_COMMENT - label]
            return table.describe(row, start, max(end, start + 1))[0], f"“{Truncator(text).chars(NOTE_LENGTH)}”"
        return table.labels.title(label, self.level_of(label)), ""

    def _placed(self, comments: Mask) -> tuple[Ints, Ints]:
        return self._meaning.vocabulary.comments.places[comments], FIRST_COMMENT - np.flatnonzero(comments)

    def _named(self, table: TimelineTable) -> Runs:
        rows = np.full(len(table.ids), bool(self._meaning.terms))
        for ids in self._cases:
            rows &= np.isin(table.ids, ids)
        if not rows.any():
            return table.segments[:0]
        found = self._moments[0].find(table) if self._moments else _whole_cases(table)
        if self._required is not None:
            comments = comment_runs(table, *self._required)
            found = found[found.overlap(comments.start, comments.end)] if self._moments else comments
        for around in (each.find(table) for each in self._moments[1:]):
            found = found[found.overlap(around.start, around.end)]
        return found if rows.all() else found[rows[found.row]]


def _whole_cases(table: TimelineTable) -> Runs:
    start = np.arange(len(table.ids)) * STRIDE
    cases = Runs(start, start + table.duration_us, np.full(len(start), WHOLE_CASE), table.reviewed)
    return cases[cases.duration > 0]


def _case_ids(project: Project, names: list[Name]) -> Ints:
    ids = [int(name.value) for name in names if name.parameter == "case"]
    for _, _, parameter, value in (name for name in names if name.parameter != "case"):
        built_in = {"tag": CaseFilter(tag=value), "surgeon": CaseFilter(surgeon=value)}
        cases = built_in.get(parameter, CaseFilter(fields=((parameter, value),)))
        ids += cases.apply(project).order_by().values_list("pk", flat=True)
    return np.array(ids, dtype=np.int64)
