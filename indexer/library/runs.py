"""Stretches of many cases' time, as arrays.

Each case is a row of its table, and its times are shifted by `row * STRIDE`. So the whole table is one sorted
timeline, on which nothing in one case is ever near anything in another.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from indexer.library.label_table import Ints, Mask

STRIDE = 2**48  # nine years


@dataclass(frozen=True)
class Runs:
    """Stretches in the order of their starts. Only events overlap, and a point ends where it starts."""

    start: Ints
    end: Ints
    label: Ints  # of the first segment in each, or the event's type; see `LabelTable`
    checked: Mask

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, which: Mask | Ints | slice) -> Self:
        return type(self)(self.start[which], self.end[which], self.label[which], self.checked[which])

    @property
    def row(self) -> Ints:
        return self.start // STRIDE

    @property
    def duration(self) -> Ints:
        return self.end - self.start

    @property
    def gaps(self) -> Ints:
        return self.start[1:] - self.end[:-1]

    def as_tuples(self) -> Iterator[tuple[int, int, int, bool]]:
        return zip(self.start.tolist(), self.end.tolist(), self.label.tolist(), self.checked.tolist(), strict=True)

    def joined(self, continues: Mask) -> Self:
        """`continues` says of each stretch after the first whether it is one with the stretch before it."""
        if not continues.any():
            return self
        firsts = np.flatnonzero(np.append(True, ~continues))
        ends, checked = np.maximum.reduceat(self.end, firsts), np.logical_and.reduceat(self.checked, firsts)
        return type(self)(self.start[firsts], ends, self.label[firsts], checked)

    def united(self, bridged_us: int) -> Self:
        """Those that overlap, or are at most this far apart, become one."""
        return self.joined(self.start[1:] - np.maximum.accumulate(self.end)[:-1] <= bridged_us)

    def plus(self, other: Self) -> Self:
        if not len(other):
            return self
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        both = type(self)(*map(np.concatenate, pairs))
        return both[np.argsort(both.start, kind="stable")]

    def overlap(self, start: Ints, end: Ints) -> Mask:
        """Which of them share some time with any of these stretches. A point is the microsecond that it starts."""
        begun = np.searchsorted(np.sort(start), np.maximum(self.end, self.start + 1))
        return begun > np.searchsorted(np.sort(np.maximum(end, start + 1)), self.start, side="right")

    def of_row(self, row: int) -> Self:
        """One case's stretches, in case time."""
        own = self[slice(*np.searchsorted(self.start, [row * STRIDE, (row + 1) * STRIDE]))]
        return type(self)(own.start % STRIDE, own.end % STRIDE, own.label, own.checked)
