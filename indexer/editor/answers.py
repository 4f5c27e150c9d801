"""A person's answers about stills, and how they and the model's labels are woven into one timeline."""

from collections.abc import Collection, Iterable
from statistics import fmean
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from annotations.segments import Layout, Segment, Span, subtract, union
from annotations.timelines import Content


class Answer(Span, frozen=True):
    """The label is right from the top down to this level. One that stops above the last level is a glance."""

    label: int
    level: Annotated[int, Meta(ge=0)]


def with_answers(content: Content, answers: Collection[Answer], layout: Layout) -> Content:
    answered = [Segment(each.part, each.start_us, each.end_us, each.label, confidence=1) for each in answers]
    touched = layout.fit(union([*content.touched, *answered]))
    return Content(woven(Content(content.segments, touched), answered, layout), touched)


def own_spans(content: Content) -> list[Span]:
    """What the model must leave alone: whatever a person has checked, and any label that is not the model's."""
    return union([*content.touched, *(segment for segment in content.segments if segment.confidence is None)])


def woven(content: Content, new: list[Segment], layout: Layout, cleared: Iterable[Span] = ()) -> list[Segment]:
    """Lays new segments over the old. They join where they agree, so that an answer does not cut its segment."""
    kept, fresh = subtract(content.segments, [*new, *cleared]), set(new)
    # Only its lack of a confidence says that such a label is a person's, so it must not take one from a neighbour.
    apart = {each for each in kept if each.confidence is None}
    apart -= _within(apart, content.touched)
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
