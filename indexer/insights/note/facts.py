"""All that a note may draw on: one case's trusted timeline and events."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from msgspec.structs import astuple

from annotations import packing, review
from annotations.models import Case, Label, Status
from annotations.segments import Span
from indexer.insights.note import words
from indexer.library.label_table import LabelTable, Mask
from indexer.library.runs import Runs
from indexer.library.timeline_table import TimelineTable


@dataclass(frozen=True, eq=False)
class Named:
    """The segments or events that share a name."""

    name: str  # as it is said
    key: str  # the same after a renaming
    runs: Runs

    @property
    def start_us(self) -> int:
        return int(self.runs.start[0])

    @property
    def total_us(self) -> int:
        return int(self.runs.united(0).duration.sum())

    def reached_us(self, share: float) -> int:
        """The start of the run in which this share of its time has passed."""
        return int(self.runs.start[np.searchsorted(np.cumsum(self.runs.duration), share * self.total_us)])


def longest(runs: Runs) -> tuple[int, int]:
    """Its start and length."""
    index = runs.duration.argmax()
    return int(runs.start[index]), int(runs.duration[index])


class Facts(TimelineTable):
    """A table of one row, so its times are case times and every measure of a report applies to it."""

    def __init__(self, case: Case, labels: LabelTable) -> None:
        self.case, self.layout = case, case.layout()
        self._events_and_checks = review.trusted_events(case, labels.taxonomy)
        parts = np.array([(case.pk, *each) for each in self.layout.durations.items()], np.int64).reshape(-1, 3)
        super().__init__(np.array([case.pk]), parts, labels)
        self.length_us, self.labelled_us = self.layout.duration_us, int(self.segments.duration.sum())

    @cached_property
    def approvers(self) -> list[str]:
        """Nobody, if the timeline was imported."""
        approvals = review.standing_approvals().filter(revision=self.case.trusted_revision_id)
        return [each.user.name for each in approvals.select_related("user")]

    @cached_property
    def phases(self) -> list[Named]:
        """Without those that are only pauses, or only out of body."""
        resting = self.labels.flags["idle"] | self.labels.flags["out_of_body"]
        return [each for each in self.named(self.segments, 0) if not resting[self._labels_of(each)].all()]

    @cached_property
    def work_labels(self) -> Mask:
        """Those that no flag sets apart, since a note tells of the flagged ones by themselves."""
        return np.asarray(~np.any(list(self.labels.flags.values()), axis=0))

    def work(self, segments: Runs) -> Runs:
        return segments[self.work_labels[segments.label]]

    def named(self, runs: Runs, level: int = -1) -> list[Named]:
        """By their names on one level, or else their last, in the order in which each first occurs."""
        names = np.array([self.name_of(number, level) for number in runs.label.tolist()], object)
        keys = self._keys(level)
        return [Named(name, keys[name], runs[names == name]) for name in dict.fromkeys(names)]

    def stays(self, named: Named) -> Runs:
        """Only another label ends one, since a gap does not show that anything was left and taken up again."""
        return named.runs.joined(np.diff(np.searchsorted(self.segments.start, named.runs.start)) == 1)

    def name_of(self, number: int, level: int = -1) -> str:
        path = self._names[number]
        return path[min(level, len(path) - 1)]

    def checked_share(self, type_id: int) -> float:
        """Of the recording, in which someone looked for a type of event."""
        return sum(each.duration_us for each in self._events_and_checks[1] if each.type == type_id) / self.length_us

    def could_choose(self, label: Label) -> bool:
        """Whether the label was there to choose when the timeline was made."""
        assert self.case.trusted_revision
        return label.created_at <= self.case.trusted_revision.created_at

    @cached_property
    def _names(self) -> list[list[str]]:
        paths = [label.path for label in self.labels.labels] + [[each.name] for each in self.labels.event_types]
        return [[words.readable(name) for name in path] for path in paths]

    def _keys(self, level: int) -> dict[str, str]:
        """A phase or a task has no id of its own, so each name goes by that of its oldest label."""
        ids = [("l", each.pk) for each in self.labels.labels] + [("t", each.pk) for each in self.labels.event_types]
        newest_first = sorted(enumerate(ids), key=lambda pair: pair[1], reverse=True)
        return {self.name_of(number, level): f"{kind}{pk}" for number, (kind, pk) in newest_first}

    def _labels_of(self, phase: Named) -> list[int]:
        return [number for number in range(len(self.labels.labels)) if self.name_of(number, 0) == phase.name]

    def _stored(self) -> list[tuple[Any, ...]]:
        taxonomy, (events, checks) = self.labels.taxonomy, self._events_and_checks
        # An approval says nothing of what the detector took to be out of body.
        marked = [each for each in events if each.confidence is None or not taxonomy.event_types[each.type].out_of_body]
        segments = _packed(review.trusted_segments(self.case, taxonomy))
        return [(self.case.pk, Status.APPROVED, True, segments, _packed(marked), _packed(checks))]


def _packed(spans: Iterable[Span]) -> bytes:
    """Segments, events and checks are all packed as a span, an id and whether a person has checked it."""
    return np.array([(*astuple(span)[:4], True) for span in spans], packing.EVENT).tobytes()
