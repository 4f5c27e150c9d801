"""The current timelines of a group of cases, as arrays.

Each case is a row of its table, and its times are shifted by `row * STRIDE`. So the whole table is one sorted
timeline, on which nothing in one case is ever near anything in another.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from annotations import packing
from annotations.models import PackedTimeline, Status
from annotations.segments import SECOND
from indexer.library.label_table import ABSENT, Floats, Ints, LabelTable, Mask

STRIDE = 2**48  # nine years
# Regions that were dragged by mouse leave small gaps, which do not end a phase or a task.
BRIDGED_GAP_US = 5 * SECOND
# An adverse event is under control once it has stayed away for this long.
CONTROLLED_AFTER_US = 30 * SECOND


@dataclass(frozen=True)
class Runs:
    """Stretches that do not overlap, in order."""

    start: Ints
    end: Ints
    label: Ints  # of the first segment in each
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

    def of_row(self, row: int) -> Self:
        """One case's stretches, in case time."""
        own = self[slice(*np.searchsorted(self.start, [row * STRIDE, (row + 1) * STRIDE]))]
        return type(self)(own.start % STRIDE, own.end % STRIDE, own.label, own.checked)


class TimelineTable:
    def __init__(self, ids: Ints, parts: Ints, labels: LabelTable) -> None:
        """`ids` are cases, rising. `parts` has (case, id, duration_us) for each of their parts, in playing order."""
        self.ids, self.labels = ids, labels
        rows, lengths = np.searchsorted(ids, parts[:, 0]), parts[:, 2]
        self.duration_us = np.bincount(rows, lengths, len(ids)).astype(np.int64)
        offsets = np.cumsum(lengths) - lengths - (np.cumsum(self.duration_us) - self.duration_us)[rows] + rows * STRIDE
        by_id = np.argsort(parts[:, 1])
        self._part_ids, self._offsets, self._lengths = parts[by_id, 1], offsets[by_id], lengths[by_id]
        stored = PackedTimeline.objects.filter(case__in=ids.tolist()).values_list(
            "case", "case__status", "case__trusted_revision", "segments"
        )
        approved = np.isin(ids, [case for case, status, _, _ in stored if status == Status.APPROVED])
        self._finished = np.isin(
            ids, [case for case, status, trusted, _ in stored if trusted or status == Status.SUBMITTED]
        )
        self.segments = self._unpack(packing.unpack(segments for *_, segments in stored), approved)
        self._runs = {len(labels.levels) - 1: self.segments}
        self._moves: dict[int, tuple[Ints, Ints]] = {}

    def place(self, part_ids: Ints, times_us: Ints) -> tuple[Ints, Mask]:
        """Part times as table times, and which of them lie inside a part of this table."""
        if not len(self._part_ids):
            return times_us, np.zeros(len(times_us), dtype=bool)
        at = self._find(part_ids)
        return self._offsets[at] + times_us, (self._part_ids[at] == part_ids) & (times_us < self._lengths[at])

    def runs(self, level: int) -> Runs:
        """On the last level the segments themselves; above it, each stay in a phase or a task."""
        if level not in self._runs:
            node = self.labels.node[level][self.segments.label]
            self._runs[level] = self.segments.joined((node[1:] == node[:-1]) & (self.segments.gaps <= BRIDGED_GAP_US))
        return self._runs[level]

    def flagged(self, flag: str, bridged_us: int = 0) -> Runs:
        found = self.segments[self.labels.flags[flag][self.segments.label]]
        return found.joined(found.gaps <= bridged_us)

    @cached_property
    def adverse_events(self) -> Runs:
        """Each from its onset until it is under control."""
        return self.flagged("adverse_event", CONTROLLED_AFTER_US)

    @cached_property
    def labelled(self) -> Mask:
        return self.per_case(self.segments) > 0

    @cached_property
    def reviewed(self) -> Mask:
        """The cases in which a person has checked every segment, without those that are only half labelled."""
        return self._finished & self.labelled & ~(self.per_case(self.segments[~self.segments.checked]) > 0)

    @cached_property
    def seconds(self) -> Floats:
        """[cases, labels]"""
        shape = len(self.ids), len(self.labels.labels)
        cells = self.segments.row * shape[1] + self.segments.label
        return np.bincount(cells, self.segments.duration, shape[0] * shape[1]).reshape(shape) / SECOND

    @cached_property
    def switches(self) -> list[Floats]:
        """For each level, how often each case moves from one node to another."""
        counts = []
        for nodes in self.labels.node:
            node = nodes[self.segments.label]
            moves = (node[1:] != node[:-1]) & (np.diff(self.segments.row) == 0)
            counts.append(self.per_case(self.segments[1:][moves]))
        return counts

    def moves(self, level: int) -> tuple[Ints, Ints]:
        """Each change of name on a level: its row, and `from * names + to`."""
        if level not in self._moves:
            name, row = self.labels.name[level][self.segments.label], self.segments.row
            source, target = name[:-1], name[1:]
            moved = (source != target) & (row[:-1] == row[1:]) & (source != ABSENT) & (target != ABSENT)
            self._moves[level] = row[1:][moved], (source * len(self.labels.names[level]) + target)[moved]
        return self._moves[level]

    def describe(self, row: int, start_us: int, end_us: int) -> tuple[str, bool]:
        """The label that covers most of a stretch of one case, and whether a person has checked its labels."""
        segments = self.segments.of_row(row)
        covered = (np.minimum(segments.end, end_us) - np.maximum(segments.start, start_us)).clip(min=0)
        if not covered.any():
            return "Unlabelled", False
        main = int(np.bincount(segments.label, covered).argmax())
        return self.labels.title(main, len(self.labels.levels) - 1), bool(segments.checked[covered > 0].all())

    def row(self, case_id: int) -> int:
        return int(np.searchsorted(self.ids, case_id))

    def per_case(self, runs: Runs, weights: Ints | None = None) -> Floats:
        return np.bincount(runs.row, weights, len(self.ids)).astype(float)

    def _find(self, part_ids: Ints) -> Ints:
        return np.searchsorted(self._part_ids, part_ids).clip(max=len(self._part_ids) - 1)

    def _unpack(self, packed: NDArray[np.void], approved: Mask) -> Runs:
        start, inside = self.place(packed["part"], packed["start_us"])
        kept = np.flatnonzero(inside & self.labels.knows(packed["label"]))
        kept = kept[np.argsort(start[kept], kind="stable")]
        part, start, part_start = packed["part"][kept], start[kept], packed["start_us"][kept]
        end = start - part_start + np.minimum(packed["end_us"][kept], self._lengths[self._find(part)])
        checked = packed["touched"][kept] | approved[start // STRIDE]
        pieces = Runs(start, end, self.labels.numbers(packed["label"][kept]), checked)
        # A segment that crosses a join is stored in pieces.
        return pieces.joined((part_start[1:] == 0) & (pieces.gaps == 0) & (np.diff(pieces.label) == 0))
