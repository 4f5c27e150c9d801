"""A project's timeline tables. They stay in memory between requests, and each request reloads those that changed."""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Aggregate, QuerySet, TextField
from django.db.models.sql.compiler import SQLCompiler
from numpy.typing import NDArray

from annotations.models import Case, Part, Project
from annotations.taxonomy.lookup import Taxonomy
from indexer.library.label_table import Ints, LabelTable, Mask
from indexer.library.timeline_table import TimelineTable

# Large enough for NumPy to pay, and small enough that an edit reloads little.
CASES_PER_TABLE = 128

# What a table depends on, of each case and each part.
CASE_COLUMNS = ("pk", "status", "trusted_revision", "packed__stamp")
PART_COLUMNS = ("case", "pk", "duration_us", "position")

Tables = dict[int, tuple[object, TimelineTable]]  # by number: what each was made from, and the table

# By project: what all its tables were made from, and the tables.
_loaded: dict[int, tuple[object, Tables]] = {}


class Library:
    """Its cases are numbered in the order of their ids, across the tables."""

    def __init__(self, project: Project) -> None:
        self.project, self.labels = project, LabelTable(Taxonomy(project))
        parts = _listed(Part.objects.filter(case__project=project), PART_COLUMNS)
        source = (_listed(project.cases.all(), CASE_COLUMNS), parts, self.labels.signature)
        made_from, tables = _loaded.get(project.pk, (None, {}))
        if made_from != source:
            tables = self._reloaded(tables, _in_playing_order(parts))
            _loaded[project.pk] = source, tables
        self.tables = [table for _, table in tables.values()] or [table_of([], self.labels)]

    def _reloaded(self, before: Tables, parts: Ints) -> Tables:
        cases, now = self.project.cases.order_by("pk").values_list(*CASE_COLUMNS), {}
        for number, group in groupby(cases, lambda case: case[0] // CASES_PER_TABLE):
            rows = list(group)
            ids = np.array([case[0] for case in rows])
            own = parts[slice(*np.searchsorted(parts[:, 0], [ids[0], ids[-1] + 1]))]
            source = (rows, own.tobytes(), self.labels.signature)
            unchanged = number in before and before[number][0] == source
            now[number] = before[number] if unchanged else (source, TimelineTable(ids, own, self.labels))
        return now

    def gather(self, column: Callable[[TimelineTable], NDArray[Any]]) -> NDArray[Any]:
        """Something that each table knows of each of its cases, for all the cases."""
        return np.concatenate([column(table) for table in self.tables])

    @cached_property
    def ids(self) -> Ints:
        return self.gather(lambda table: table.ids)

    def numbers(self, case_ids: Iterable[int]) -> Ints:
        """Of those that it holds, in the order given."""
        ids = np.fromiter(case_ids, np.int64)
        return np.searchsorted(self.ids, ids[np.isin(ids, self.ids)])

    def locate(self, number: int) -> tuple[TimelineTable, int]:
        """A case's table, and its row there."""
        index = int(np.searchsorted(self._ends, number, side="right"))
        return self.tables[index], number - int(self._ends[index]) + len(self.tables[index].ids)

    def split(self, numbers: Ints) -> list[tuple[TimelineTable, Mask]]:
        """Each table, with which of its rows are among these cases."""
        chosen = np.zeros(len(self.ids), dtype=bool)
        chosen[numbers] = True
        return list(zip(self.tables, np.split(chosen, self._ends[:-1]), strict=True))

    @cached_property
    def _ends(self) -> Ints:
        return np.cumsum([len(table.ids) for table in self.tables])


def table_of(cases: Iterable[Case], labels: LabelTable) -> TimelineTable:
    """A few cases, without loading the rest."""
    ids = sorted({case.pk for case in cases})
    parts = _listed(Part.objects.filter(case__in=ids), PART_COLUMNS)
    return TimelineTable(np.array(ids, dtype=np.int64), _in_playing_order(parts), labels)


class _Listed(Aggregate):
    function, output_field = "GROUP_CONCAT", TextField()

    def as_postgresql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> tuple[str, Any]:
        return self.as_sql(compiler, connection, template="STRING_AGG(%(expressions)s::text, ',')")


def _listed(rows: QuerySet[Any], columns: Iterable[str]) -> list[str]:
    """Each column as one text. Every request looks at every case and part, and a tuple for each would be slow."""
    return [text or "" for text in rows.aggregate(**{f"all_{name}": _Listed(name) for name in columns}).values()]


def _in_playing_order(parts: list[str]) -> Ints:
    found = np.column_stack([np.fromstring(column, np.int64, sep=",") for column in parts])
    return found[np.lexsort((found[:, 1], found[:, 3], found[:, 0])), :3]
