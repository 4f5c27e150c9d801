"""The current timelines of a group of cases, as arrays with a row for each case."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from annotations import packing
from annotations.models import PackedTimeline, Status
from annotations.segments import SECOND
from indexer.library.event_table import EventTable
from indexer.library.label_table import ABSENT, Floats, Ints, LabelTable, Mask
from indexer.library.runs import STRIDE, Runs

# Regions that were dragged by mouse leave small gaps, which do not end a phase or a task.
BRIDGED_GAP_US = 5 * SECOND
# An adverse event is under control once it has stayed away for this long.
CONTROLLED_AFTER_US = 30 * SECOND


class TimelineTable:
    def __init__(self, ids: Ints, parts: Ints, labels: LabelTable) -> None:
        """`ids` are cases, rising. `parts` has (case, id, duration_us) for each of their parts, in playing order."""
        self.ids, self.labels = ids, labels
        rows, lengths = np.searchsorted(ids, parts[:, 0]), parts[:, 2]
        self.duration_us = np.bincount(rows, lengths, len(ids)).astype(np.int64)
        offsets = np.cumsum(lengths) - lengths - (np.cumsum(self.duration_us) - self.duration_us)[rows] + rows * STRIDE
        by_id = np.argsort(parts[:, 1])
        self._part_ids, self._offsets, self._lengths = parts[by_id, 1], offsets[by_id], lengths[by_id]
        stored = self._stored()
        approved = np.isin(ids, [case for case, status, *_ in stored if status == Status.APPROVED])
        self._finished = np.isin(
            ids, [case for case, status, trusted, *_ in stored if trusted or status == Status.SUBMITTED]
        )
        self.segments = self._segments(packing.unpack(row[3] for row in stored), approved)
        events = self._events(packing.unpack((row[4] for row in stored), packing.EVENT), approved)
        checks = self._events(packing.unpack((row[5] for row in stored), packing.EVENT), approved)
        self.events = EventTable(events, checks, self.duration_us, labels)
        self._runs = {len(labels.levels) - 1: self.segments}
        self._moves: dict[int, tuple[Ints, Ints, Ints]] = {}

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

    def flagged(self, flag: str) -> Runs:
        """Segments and events alike."""
        return self.segments[self.labels.flags[flag][self.segments.label]].plus(
            self.events.of(self.labels.event_flags[flag])
        )

    @cached_property
    def adverse_events(self) -> Runs:
        """Each from its onset until it is under control, whether labels or events tell of it. A point stands alone."""
        found = self.flagged("adverse_event")
        return found[found.duration > 0].united(CONTROLLED_AFTER_US).plus(found[found.duration == 0])

    @cached_property
    def has_segments(self) -> Mask:
        return self.per_case(self.segments) > 0

    @cached_property
    def labelled(self) -> Mask:
        return self.has_segments | (self.per_case(self.events.surgical) > 0)

    @cached_property
    def reviewed(self) -> Mask:
        """The cases in which a person has checked every segment and event, without those that are half labelled."""
        segments, events = (self.per_case(runs[~runs.checked]) for runs in (self.segments, self.events.surgical))
        return self._finished & self.labelled & ~(segments + events > 0)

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

    @cached_property
    def returns(self) -> list[Floats]:
        """For each level, every switch but those that enter a node for the first time."""
        visited = (
            np.count_nonzero(self.seconds @ (node[:, None] == np.unique(node)), axis=1) for node in self.labels.node
        )
        return [switches - np.maximum(nodes - 1, 0) for switches, nodes in zip(self.switches, visited, strict=True)]

    def moves(self, level: int) -> tuple[Ints, Ints, Ints]:
        """Each kind of change of name that a case makes on a level: its row, `from * names + to`, and how often."""
        if level not in self._moves:
            name, row = self.labels.name[level][self.segments.label], self.segments.row
            source, target = name[:-1], name[1:]
            moved = (source != target) & (row[:-1] == row[1:]) & (source != ABSENT) & (target != ABSENT)
            size = len(self.labels.names[level])
            found, counts = np.unique(((row[1:] * size + source) * size + target)[moved], return_counts=True)
            self._moves[level] = found // size**2, found % size**2, counts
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

    def _stored(self) -> list[tuple[Any, ...]]:
        columns = "case", "case__status", "case__trusted_revision", "segments", "events", "event_checks"
        return list(PackedTimeline.objects.filter(case__in=self.ids.tolist()).values_list(*columns))

    def _find(self, part_ids: Ints) -> Ints:
        return np.searchsorted(self._part_ids, part_ids).clip(max=len(self._part_ids) - 1)

    def _segments(self, packed: NDArray[np.void], approved: Mask) -> Runs:
        start, inside = self.place(packed["part"], packed["start_us"])
        kept = np.flatnonzero(inside & self.labels.knows(packed["label"]))
        kept = kept[np.argsort(start[kept], kind="stable")]
        packed, start = packed.take(kept), start[kept]
        checked = packed["touched"] | approved[start // STRIDE]
        pieces = Runs(start, self._ends(packed, start), self.labels.numbers(packed["label"]), checked)
        # A segment that crosses a join is stored in pieces.
        return pieces.joined((packed["start_us"][1:] == 0) & (pieces.gaps == 0) & (np.diff(pieces.label) == 0))

    def _events(self, packed: NDArray[np.void], approved: Mask) -> Runs:
        labels, is_point = self.labels, packed["start_us"] == packed["end_us"]
        _, inside = self.place(packed["part"], packed["start_us"] - is_point)  # a point may be at its part's very end
        packed = packed[inside & labels.knows_type(packed["type"])]
        start, kind = self.place(packed["part"], packed["start_us"])[0], labels.type_numbers(packed["type"])
        by_type = np.lexsort((start, kind))
        packed, start, kind = packed[by_type], start[by_type], kind[by_type]
        # Approval says nothing of the detector's findings, which may also run on from a person's.
        is_outside = labels.event_flags["out_of_body"][kind]
        checked = packed["touched"] | (approved[start // STRIDE] & ~is_outside)
        pieces = Runs(start, self._ends(packed, start), kind + len(labels.labels), checked)
        found = pieces.joined(((packed["start_us"] == 0) | is_outside)[1:] & (pieces.gaps == 0) & (np.diff(kind) == 0))
        return found[np.argsort(found.start, kind="stable")]

    def _ends(self, packed: NDArray[np.void], start: Ints) -> Ints:
        lengths = self._lengths[self._find(packed["part"])]
        ends: Ints = start - packed["start_us"] + np.minimum(packed["end_us"], lengths)
        return ends
