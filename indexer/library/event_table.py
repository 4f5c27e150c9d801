"""The events of a timeline table's cases, and what they add up to."""

from functools import cached_property

import numpy as np

from annotations.segments import SECOND
from indexer.library.label_table import Floats, Ints, LabelTable, Mask
from indexer.library.runs import STRIDE, Runs

# The share of a case through which someone must have looked for a type, before none found means that there were none.
LOOKED_THROUGH = 0.9


class EventTable:
    """Its figures are [cases, types], and NaN where nobody looked."""

    def __init__(self, events: Runs, checks: Runs, duration_us: Ints, labels: LabelTable) -> None:
        self.all, self._checks, self._duration_us, self._labels = events, checks, duration_us, labels

    def of(self, types: Mask) -> Runs:
        return self.all[types[self._type(self.all)]]

    @cached_property
    def surgical(self) -> Runs:
        """Without out of body, which is found in every video whether anyone has labelled it or not."""
        return self.of(~self._labels.event_flags["out_of_body"])

    @cached_property
    def counts(self) -> Floats:
        counts = self._sums(self.all)
        looked = self._sums(self._checks, self._checks.duration) >= LOOKED_THROUGH * self._duration_us[:, None]
        return np.where(looked | (counts > 0), counts, np.nan)

    @cached_property
    def seconds(self) -> Floats:
        return np.where(np.isnan(self.counts), np.nan, self._sums(self.all, self.all.duration) / SECOND)

    @cached_property
    def first_seconds(self) -> Floats:
        """When each type first occurs, if it does."""
        firsts = np.full(self.counts.shape, np.nan)
        np.fmin.at(firsts, (self.all.row, self._type(self.all)), self.all.start % STRIDE / SECOND)
        return firsts

    def _type(self, runs: Runs) -> Ints:
        return runs.label - len(self._labels.labels)

    def _sums(self, runs: Runs, weights: Ints | None = None) -> Floats:
        cases, types = len(self._duration_us), len(self._labels.event_types)
        return (
            np.bincount(runs.row * types + self._type(runs), weights, cases * types).reshape(cases, types).astype(float)
        )
