"""One annotation's results, as labelled stretches in microseconds."""

from collections.abc import Callable, Iterator
from functools import lru_cache

from msgspec import Struct

from annotations.errors import Refusal
from annotations.formats.label_studio import schema
from annotations.formats.label_studio.config import DETAIL_KINDS, REGION_KINDS, control_key
from annotations.segments import SECOND

MAX_PART_SECONDS = 24 * 3600
_NOT_VIDEO = {"timeserieslabels": "a time series", "paragraphlabels": "text", "hypertextlabels": "text"}


class Mark(Struct, frozen=True, gc=False):
    """What one control says about one region."""

    control: str
    kind: str
    region: str | int | None  # Label Studio's id, which the flat formats lose
    start_us: int
    end_us: int
    labels: tuple[str, ...]
    is_instant: bool = False  # it has no length, or only that of one frame

    @property
    def place(self) -> tuple[str | int | None, int, int]:
        """Equal for a region and its per-region choices."""
        return self.region, self.start_us, self.end_us


def read_marks(results: list[schema.Result], rate_of: Callable[[str], float], notes: list[str]) -> list[Mark]:
    """`rate_of` gives the frame rate for a control. What is left out is added to `notes`."""
    marks, unread = [], set()
    for result in results:
        value, control = result.value or schema.Value(), _key(result.from_name or "")
        if subject := "text" if result.type == "labels" and value.text is not None else _NOT_VIDEO.get(result.type):
            raise Refusal(f"this export labels {subject}, not a video.")
        is_timed = value.ranges is not None or value.start is not None
        if result.type not in REGION_KINDS and not (result.type in DETAIL_KINDS and is_timed):
            unread.add(result.from_name or result.type)
            continue
        labels = _labels(value)
        for start, end in _seconds(value, control, rate_of):
            if start is None or end is None:
                notes.append("a region without a start or an end was left out.")
                continue
            start_us, end_us = sorted((microseconds(start), microseconds(end)))
            is_instant = start_us == end_us or any(frames.start == frames.end for frames in value.ranges or [])
            marks.append(Mark(control, result.type, result.id, start_us, end_us, labels, is_instant))
    notes += [f"“{name}” does not label stretches of time, so it was not read." for name in sorted(unread)]
    return marks


def microseconds(seconds: float | str) -> int:
    try:
        value = float(seconds)
    except ValueError:
        raise Refusal(f"the time {seconds!r} is not a number of seconds.") from None
    if not abs(value) <= MAX_PART_SECONDS:
        raise Refusal(f"the time {seconds} s is not within the {MAX_PART_SECONDS // 3600} hours allowed for a part.")
    return max(0, round(value * SECOND))


def _seconds(
    value: schema.Value, control: str, rate_of: Callable[[str], float]
) -> Iterator[tuple[float | str | None, float | str | None]]:
    if value.ranges is None:
        yield value.start, value.end
    for frames in value.ranges or []:
        if frames.start is None or frames.end is None:
            yield None, None
        else:
            # Frames count from 1, and the last one is included.
            (first, last), rate = sorted((frames.start, frames.end)), rate_of(control)
            yield (first - 1) / rate, last / rate


def _labels(value: schema.Value) -> tuple[str, ...]:
    texts = value.labels or value.timelinelabels or value.choices or map(".".join, value.taxonomy or [])
    return tuple(text for text in texts if text.strip())


_key = lru_cache(control_key)
