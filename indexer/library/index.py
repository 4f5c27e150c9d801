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

# By project and table number: what the table was made from, and the table.
_loaded: dict[int, dict[int, tuple[object, TimelineTable]]] = {}


class Library:
    """Its cases are numbered in the order of their ids, across the tables."""

    def __init__(self, project: Project) -> None:
        self.project, self.labels = project, LabelTable(Taxonomy(project))
        cases = project.cases.order_by("pk").values_list("pk", "status", "trusted_revision", "packed__stamp")
        parts = _parts(Part.objects.filter(case__project=project))
        before, now = _loaded.get(project.pk, {}), {}
        for number, group in groupby(cases, lambda case: case[0] // CASES_PER_TABLE):
            rows = list(group)
            ids = np.array([case[0] for case in rows])
            own = parts[slice(*np.searchsorted(parts[:, 0], [ids[0], ids[-1] + 1]))]
            source = (rows, own.tobytes(), self.labels.signature)
            unchanged = number in before and before[number][0] == source
            now[number] = before[number] if unchanged else (source, TimelineTable(ids, own, self.labels))
        _loaded[project.pk] = now
        self.tables = [table for _, table in now.values()] or [table_of([], self.labels)]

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
    return TimelineTable(np.array(ids, dtype=np.int64), _parts(Part.objects.filter(case__in=ids)), labels)


class _Listed(Aggregate):
    """A column of numbers as one text. Every request reads every part, and a Python tuple for each would be slow."""

    function, output_field = "GROUP_CONCAT", TextField()

    def as_postgresql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> tuple[str, Any]:
        return self.as_sql(compiler, connection, template="STRING_AGG(%(expressions)s::text, ',')")


def _parts(parts: QuerySet[Part]) -> Ints:
    columns = parts.aggregate(**{f"all_{name}": _Listed(name) for name in ("case", "pk", "duration_us", "position")})
    found = np.column_stack([np.fromstring(text or "", np.int64, sep=",") for text in columns.values()])
    return found[np.lexsort((found[:, 1], found[:, 3], found[:, 0])), :3]
