"""Stretches of a case and the arithmetic on them. Times are microseconds from the first frame of a part."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from itertools import accumulate
from typing import Annotated, TypeVar

from msgspec import Meta, Struct
from msgspec.structs import replace

SECOND = 1_000_000


class Span(Struct, frozen=True):
    part: int
    start_us: Annotated[int, Meta(ge=0)]
    end_us: int

    @property
    def duration_us(self) -> int:
        return self.end_us - self.start_us


class Segment(Span, frozen=True):
    label: int
    confidence: Annotated[float, Meta(ge=0, le=1)] | None = None
    split: bool = False  # it starts on a join, and is not the rest of a segment with the same label that ends there


class Event(Span, frozen=True):
    """A point ends where it starts. One without a confidence is a person's."""

    type: int
    confidence: Annotated[float, Meta(ge=0, le=1)] | None = None


class EventCheck(Span, frozen=True):
    """A person looked here for one type of event, so where there is none, none happened."""

    type: int


S = TypeVar("S", bound=Span)


def union(spans: Iterable[Span]) -> list[Span]:
    """The fewest spans that cover the same time, sorted by part id and start."""
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.part, span.start_us)):
        if merged and (last := merged[-1]).part == span.part and span.start_us <= last.end_us:
            merged[-1] = Span(span.part, last.start_us, max(last.end_us, span.end_us))
        else:
            merged.append(Span(span.part, span.start_us, span.end_us))
    return merged


def subtract(spans: Iterable[S], holes: Iterable[Span]) -> list[S]:
    """What is left of each span outside the holes."""
    cuts = union(holes)
    ends = [(cut.part, cut.end_us) for cut in cuts]
    left = []
    for span in spans:
        start = span.start_us
        for index in range(bisect_right(ends, (span.part, start)), len(cuts)):
            cut = cuts[index]
            if (cut.part, cut.start_us) >= (span.part, span.end_us):
                break
            if start < cut.start_us:
                left.append(replace(span, start_us=start, end_us=cut.start_us))
            start = cut.end_us
        if start < span.end_us:
            left.append(replace(span, start_us=start))
    return left


def intersect(spans: Iterable[Span], others: Iterable[Span]) -> list[Span]:
    spans = union(spans)
    return subtract(spans, subtract(spans, others))


class Layout:
    """A case's parts laid end to end, which is where case time comes from."""

    def __init__(self, durations: Mapping[int, int]) -> None:
        self.durations = durations
        self.offsets = dict(zip(durations, accumulate(durations.values(), initial=0), strict=False))
        self.duration_us = sum(durations.values())

    def start(self, span: Span) -> int:
        return self.offsets[span.part] + span.start_us

    def end(self, span: Span) -> int:
        return self.offsets[span.part] + span.end_us

    def between(self, start_us: int, end_us: int) -> list[Span]:
        """A stretch of case time, cut at the joins, without whatever lies outside the case."""
        pieces = (
            Span(part, max(0, start_us - at), min(self.durations[part], end_us - at))
            for part, at in self.offsets.items()
        )
        return [piece for piece in pieces if piece.duration_us > 0]

    def fit(self, spans: Iterable[S]) -> list[S]:
        """The spans in playing order, without whatever lies past the end of its part."""
        inside = (span for span in spans if span.start_us < self.durations.get(span.part, 0))
        clipped = (replace(span, end_us=min(span.end_us, self.durations[span.part])) for span in inside)
        return sorted(clipped, key=self.start)


def clock(time_us: int) -> str:
    """A time as people read it: 4:05 or 1:04:05."""
    minutes, seconds = divmod(time_us // SECOND, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def timecode(time_us: int) -> str:
    """The same with its hundredths, if it has any: 4:05.2."""
    return clock(time_us) + f".{time_us % SECOND // 10_000:02}".rstrip("0").rstrip(".")
