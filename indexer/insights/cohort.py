"""The cases that a statistic counts."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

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
        numbers = library.numbers(pk for pk in self.cases.values_list("pk", flat=True) if pk != without)
        labelled = numbers[library.gather(lambda table: table.labelled)[numbers]]
        self.numbers = labelled if unreviewed else labelled[library.gather(lambda table: table.reviewed)[labelled]]
        self.left_out = len(labelled) - len(self.numbers)

    def __len__(self) -> int:
        return len(self.numbers)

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
