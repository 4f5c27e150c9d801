"""Decides which operation a new recording belongs to. In doubt it keeps two apart, as they may be two patients'."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime, timedelta

from annotations.errors import Refusal
from indexer.models import Recording
from indexer.watching.names import Name

# How far a file's time may be from its pictures' when a recorder goes straight from one file to the next.
SLACK = timedelta(minutes=1)
NO_TIMES = (
    "Its time overlaps another file's, as when files are copied together, and its name does not say whether they are "
    "one operation. Give each operation a subfolder and group by those, or add this file as an import."
)


def by_folder(new: Recording, earlier: Iterable[Recording], gap: timedelta, present: Collection[str]) -> int | None:
    """The id of the operation, if it is not a new one. A folder that was emptied may be in use for another."""
    for operation, others in _nearest_first(new, earlier)[:1]:
        is_same = _distance(new, others) <= gap or any(each.place in present for each in others)
        if is_same and not _takes_a_name(new, others):
            return operation
    return None


def by_times(new: Recording, name: Name, earlier: Collection[Recording], gap: timedelta) -> int | None:
    """The same, among the recordings whose names differ from this one's only in counter and time."""
    operations = _nearest_first(new, earlier)
    for operation, others in operations:
        if not _takes_a_name(new, others) and (_shares_stamp(new, others) or _fills_a_hole(new, others, earlier)):
            return operation
    if not operations or _takes_a_name(new, operations[0][1]):
        return None
    operation, others = operations[0]
    distance = _distance(new, others)
    if distance < -SLACK and not name.tells_operation:
        raise Refusal(NO_TIMES)
    is_named = name.says_part and not new.is_stamped
    return operation if is_named or distance <= gap or _follows_a_hole(new, others) else None


def _nearest_first(new: Recording, earlier: Iterable[Recording]) -> list[tuple[int, list[Recording]]]:
    """Of those that it touches or overlaps, the latest."""
    operations = defaultdict(list)
    for each in earlier:
        operations[each.operation_id].append(each)
    return sorted(operations.items(), key=lambda item: (max(_distance(new, item[1]), SLACK), -item[0]))


def _takes_a_name(new: Recording, others: list[Recording]) -> bool:
    """The recorder has begun to count again."""
    return any(each.place == new.place for each in others)


def _shares_stamp(new: Recording, others: list[Recording]) -> bool:
    """Some recorders give every part the time at which the operation began."""
    return new.is_stamped and any(each.started_at == new.started_at for each in others)


def _fills_a_hole(new: Recording, others: list[Recording], series: Iterable[Recording]) -> bool:
    """A part that is copied late has the time of the copy. Once the count has begun again, it is no longer awaited."""
    counters = {each.counter for each in others}
    if new.counter is None or new.is_stamped or new.counter in counters:
        return False
    later = (each.counter for each in series if each.operation_id > others[0].operation_id)
    has_begun_again = any(counter is not None and counter <= new.counter for counter in later)
    return {new.counter - 1, new.counter + 1} <= counters and not has_begun_again


def _follows_a_hole(new: Recording, others: list[Recording]) -> bool:
    """The break is just as long as the parts that the counter says are yet to come."""
    last = max(others, key=lambda each: each.counter or 0)
    if new.counter is None or last.counter is None or new.counter < last.counter + 2:
        return False
    return abs(_start(last) + (new.counter - last.counter) * _length(last) - _start(new)) <= SLACK


def _distance(new: Recording, others: list[Recording]) -> timedelta:
    """The break between it and the nearest of them, which is negative if they overlap."""
    lengths: dict[datetime, timedelta] = defaultdict(timedelta)
    for each in others:
        lengths[_start(each)] += _length(each)
    start, end = _start(new), _start(new) + _length(new)
    return min(max(start - (other + length), other - end) for other, length in lengths.items())


def _start(recording: Recording) -> datetime:
    assert recording.started_at  # DICOM is grouped by study
    return recording.started_at


def _length(recording: Recording) -> timedelta:
    return timedelta(microseconds=recording.duration_us)
