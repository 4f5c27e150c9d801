"""A person's answers about stills, and how they and the model's labels are woven into one timeline."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable
from statistics import fmean
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from annotations.errors import Refusal
from annotations.segments import Layout, Segment, Span, clock, subtract, union
from annotations.taxonomy.lookup import Taxonomy
from annotations.timelines import Content, validated


class Answer(Span, frozen=True):
    """The label is right from the top down to this level. One that stops above the last level is a glance."""

    label: int
    level: Annotated[int, Meta(ge=0)]


def fitted(answers: Collection[Answer], layout: Layout, taxonomy: Taxonomy) -> list[Answer]:
    """The last answer about each still, or a refusal."""
    for each in answers:
        is_inside = each.start_us < min(each.end_us, layout.durations.get(each.part, 0))
        if not (is_inside and each.label in taxonomy.labels):
            raise Refusal(f"The answer at {clock(each.start_us)} does not fit this case's parts or labels. Reload.")
    last_level = len(taxonomy.levels) - 1
    latest = {(each.part, each.start_us): each for each in layout.fit(answers)}
    return [replace(each, level=min(each.level, last_level)) for each in latest.values()]


def with_answers(content: Content, answers: Collection[Answer], layout: Layout, taxonomy: Taxonomy) -> Content:
    stills = [Segment(each.part, each.start_us, each.end_us, each.label, confidence=1) for each in answers]
    answered = validated(Content(stills), layout, taxonomy).segments
    touched = layout.fit(union([*content.touched, *answered]))
    return Content(woven(Content(content.segments, touched), answered, layout), touched)


def own_spans(content: Content) -> list[Span]:
    """What the model must leave alone: whatever a person has checked, and any label that is not the model's."""
    return [*content.touched, *(segment for segment in content.segments if segment.confidence is None)]


def woven(content: Content, new: list[Segment], layout: Layout, cleared: Iterable[Span] = ()) -> list[Segment]:
    """Lays new segments over the old, which are in playing order. Only those around them are looked at."""
    if not (holes := layout.fit([*new, *cleared])):
        return content.segments
    old = content.segments
    first = bisect_left(old, layout.start(holes[0]), key=layout.end)
    stop = bisect_right(old, max(map(layout.end, holes)), key=layout.start)
    return [*old[:first], *_joined(subtract(old[first:stop], holes), new, content.touched, layout), *old[stop:]]


def _joined(kept: list[Segment], new: list[Segment], touched: list[Span], layout: Layout) -> list[Segment]:
    """They join where they agree, so that an answer does not cut its segment."""
    fresh = set(new)
    # Only its lack of a confidence says that such a label is a person's, so it must not take one from a neighbour.
    apart = {each for each in kept if each.confidence is None}
    apart -= _within(apart, touched)
    segments: list[Segment] = []
    previous = None
    for piece in layout.fit([*kept, *new]):
        meets = previous and (previous.part, previous.end_us, previous.label) == (
            piece.part,
            piece.start_us,
            piece.label,
        )
        if meets and fresh & {piece, previous} and not apart & {piece, previous}:
            segments[-1] = replace(segments[-1], end_us=piece.end_us, confidence=_mean_confidence(segments[-1], piece))
        else:
            segments.append(piece)
        previous = piece
    return segments


def _within(segments: set[Segment], spans: list[Span]) -> set[Segment]:
    """Those that the spans cover wholly. Each is numbered, so that what is left of it can be told."""
    listed = list(segments)
    left = subtract((replace(each, label=number) for number, each in enumerate(listed)), spans)
    return segments - {listed[each.label] for each in left}


def _mean_confidence(*pieces: Segment) -> float:
    certainty = [1 if piece.confidence is None else piece.confidence for piece in pieces]
    return round(fmean(certainty, [piece.duration_us for piece in pieces]), 3)
