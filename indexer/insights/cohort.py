"""The cases that a statistic counts."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from django.db.models import CharField
from django.db.models.functions import Cast
from numpy.typing import NDArray

from indexer.insights.drawing import Spread
from indexer.insights.measures import Measure
from indexer.library.filters import CaseFilter, SearchLinks
from indexer.library.index import Library
from indexer.library.label_table import LEVEL_KEYS, Floats
from indexer.library.timeline_table import TimelineTable


class Cohort:
    """Only reviewed cases, unless `unreviewed` asks for every case with labels."""

    def __init__(self, library: Library, cases: CaseFilter, unreviewed: bool, without: int | None = None) -> None:
        self.library, self.labels = library, library.labels
        self.unreviewed, self.description = unreviewed, cases.describe(library.project)
        self.cases = cases.apply(library.project).order_by()
        self.links = SearchLinks.among(library.project, cases, checked=None if unreviewed else "case")
        # Dates as text, which NumPy reads many times faster than the database's driver does.
        rows = self.cases.values_list("pk", "surgeon", Cast("operated_on", CharField()))
        self._details = {row[0]: row for row in rows if row[0] != without}
        numbers = library.numbers(self._details)
        labelled = numbers[library.gather(lambda table: table.labelled)[numbers]]
        self.numbers = labelled if unreviewed else labelled[library.gather(lambda table: table.reviewed)[labelled]]
        self.ids, self.left_out = library.ids[self.numbers], len(labelled) - len(self.numbers)

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def surgeons(self) -> list[str]:
        """Their true names, which the viewer may not be allowed to see."""
        return [self._details[pk][1] for pk in self.ids.tolist()]

    @cached_property
    def days(self) -> NDArray[np.datetime64]:
        return np.array([self._details[pk][2] for pk in self.ids.tolist()], dtype="datetime64[D]")

    def values(self, of: Callable[[TimelineTable], Floats]) -> Floats:
        return np.asarray(self.library.gather(of)[self.numbers])

    def spread(self, measure: Measure, links: SearchLinks, own: float | None = None) -> Spread:
        return Spread(
            measure.title, measure.unit, self.values(measure.of), links(**measure.search), own, measure.colour
        )

    @cached_property
    def seconds(self) -> Floats:
        """[cases, labels]"""
        return self.values(lambda table: table.seconds)

    def link(self, level: int, name: str, **more: object) -> str:
        return self.links(**{LEVEL_KEYS[level]: name}, **more)
