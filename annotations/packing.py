"""The search index: each case's current segments and events, packed so that thousands of cases load in a moment.

It holds label ids and part times, so no change to the taxonomy or to the order of parts can make it stale.
"""

from bisect import bisect_right
from collections.abc import Iterable

import numpy as np
from msgspec.structs import astuple
from numpy.typing import NDArray

from annotations import events
from annotations.models import Case, PackedTimeline, Revision
from annotations.segments import Event, EventCheck, Span, union

SEGMENT = np.dtype([("part", "<i8"), ("start_us", "<i8"), ("end_us", "<i8"), ("label", "<i8"), ("touched", "?")])
# Checks are packed in the same way. An event counts as touched if it is a person's.
EVENT = np.dtype([("part", "<i8"), ("start_us", "<i8"), ("end_us", "<i8"), ("type", "<i8"), ("touched", "?")])


def pack(revision: Revision) -> NDArray[np.void]:
    """A segment counts as touched if a person set or confirmed all of it."""
    touched = union(Span(*row) for row in revision.touched_rows)
    starts = [(span.part, span.start_us) for span in touched]

    def is_touched(part: int, start: int, end: int) -> bool:
        before = bisect_right(starts, (part, start))
        return before > 0 and touched[before - 1].part == part and touched[before - 1].end_us >= end

    return np.array([(*row[:4], is_touched(*row[:3])) for row in revision.segment_rows], SEGMENT)


def unpack(packed: Iterable[bytes | memoryview], dtype: np.dtype[np.void] = SEGMENT) -> NDArray[np.void]:
    return np.frombuffer(b"".join(packed), dtype)


def store(case: Case) -> None:
    """A case without labels may still have the detector's events."""
    revision = case.current_revision or Revision.blank()
    checks = [EventCheck(*row) for row in revision.event_check_rows]
    shown = events.shown(case, (Event(*row) for row in revision.event_rows), checks)
    PackedTimeline(
        case_id=case.pk,
        segments=pack(revision).tobytes(),
        events=np.array([(*astuple(event)[:4], event.confidence is None) for event in shown], EVENT).tobytes(),
        event_checks=np.array([(*astuple(check), True) for check in checks], EVENT).tobytes(),
    ).save()
