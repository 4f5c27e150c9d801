"""What two readings of a case agree on. The rest is left empty, so that whoever settles it leans on neither."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from annotations.content import Content
from annotations.events import of_type, tidy, tidy_checks
from annotations.models import EventType
from annotations.segments import SECOND, Event, EventCheck, Layout, Segment, Span, intersect, subtract, union
from annotations.taxonomy.lookup import Taxonomy

# Two readers who put the same boundary, or the same point, this close together meet halfway.
TOLERANCE_US = SECOND


class _Edge(NamedTuple):
    part: int
    time_us: int
    side: int
    change: tuple[int | None, int | None]  # the labels before and after


def agreed(one: Content, other: Content, layout: Layout, taxonomy: Taxonomy) -> Content:
    segments, halved = _shared([one.segments, other.segments], layout)
    touched = union([*intersect(segments, [*one.touched, *other.touched]), *halved])
    events, checks = list[Event](), list[EventCheck]()
    for event_type in _disputable(taxonomy):
        lane_events, checked = _lane(one, other, event_type, layout)
        events += lane_events
        checks += [EventCheck(span.part, span.start_us, span.end_us, event_type.pk) for span in checked]
    return Content(segments, touched, tidy(events), tidy_checks(checks)).fitted(layout)


def with_out_of_body(content: Content, readings: Sequence[Content], taxonomy: Taxonomy) -> Content:
    """One reader's word is enough to hide video, and no reader's uncovers any."""

    def flagged(*contents: Content) -> list[Segment]:
        return [each for own in contents for each in own.segments if taxonomy.labels[each.label].out_of_body]

    types = {each.pk for each in taxonomy.event_types.values() if each.out_of_body}
    marked = [event for reading in readings for event in reading.events if event.type in types]
    disputed = subtract(flagged(*readings), flagged(content))
    marked += [Event(each.part, each.start_us, each.end_us, kind) for each in disputed for kind in types]
    checks = [check for check in content.event_checks if check.type not in types]
    return Content(content.segments, content.touched, tidy([*content.events, *marked]), checks)


def unsettled(one: Content, other: Content, settling: Content, taxonomy: Taxonomy) -> list[Span]:
    """Where the readings differ, and no person has labelled or checked since. The editor applies the same rule."""

    def left(mine: list[Segment], theirs: list[Segment], present: list[Segment], checked: Sequence[Span]) -> list[Span]:
        shared = _overlaps(iter(sorted(mine, key=_place)), iter(sorted(theirs, key=_place)))
        decided = [each for each in present if each.confidence is None]
        return subtract(union([*mine, *theirs]), [*shared, *decided, *checked])

    found = left(one.segments, other.segments, settling.segments, settling.touched)
    for event_type in _disputable(taxonomy):
        mine, theirs, present = (_as_segments(each, event_type) for each in (one, other, settling))
        found += left(mine, theirs, present, of_type(settling.event_checks, event_type.pk))
    return found


def _disputable(taxonomy: Taxonomy) -> list[EventType]:
    return [each for each in taxonomy.event_types.values() if not each.out_of_body]


def _as_segments(content: Content, event_type: EventType) -> list[Segment]:
    """A point lasts one microsecond here."""
    marked = of_type(content.events, event_type.pk)
    return [Segment(e.part, e.start_us, max(e.end_us, e.start_us + 1), e.type, e.confidence) for e in marked]


def _place(span: Span) -> tuple[int, int]:
    return span.part, span.start_us


def _lane(one: Content, other: Content, event_type: EventType, layout: Layout) -> tuple[list[Event], list[Span]]:
    """The events of one type that both have, and where nothing is left to check."""
    sides = [_as_segments(one, event_type), _as_segments(other, event_type)]
    shared, halved = _shared_points(sides) if event_type.is_point else _shared(sides, layout)
    mine, theirs = of_type(one.event_checks, event_type.pk), of_type(other.event_checks, event_type.pk)
    empty = subtract(intersect(mine, theirs), [*sides[0], *sides[1]])
    events = [Event(each.part, each.start_us, each.end_us, each.label, each.confidence) for each in shared]
    return events, [*empty, *intersect(shared, [*mine, *theirs]), *halved]


def _shared(sides: Sequence[list[Segment]], layout: Layout) -> tuple[list[Segment], list[Span]]:
    """The stretches that have one label on both sides, and those over which a boundary was moved to get there."""
    moved, halved = dict[tuple[int, int, int], int](), list[Span]()
    for first, second in _close_pairs([edge for side, own in enumerate(sides) for edge in _edges(own, side)]):
        if first.time_us < second.time_us:
            at_an_end = {first.time_us, second.time_us} & {0, layout.durations[first.part]}
            time_us = min(at_an_end, default=(first.time_us + second.time_us) // 2)
            moved[first[:3]] = moved[second[:3]] = time_us
            halved.append(Span(first.part, first.time_us, second.time_us))

    def aligned(side: int) -> Iterator[Segment]:
        for each in sorted(sides[side], key=_place):
            start_us, end_us = (moved.get((each.part, time, side), time) for time in (each.start_us, each.end_us))
            yield replace(each, start_us=start_us, end_us=end_us)

    return list(_overlaps(aligned(0), aligned(1))), halved


def _shared_points(sides: Sequence[list[Segment]]) -> tuple[list[Segment], list[Span]]:
    points = {_Edge(each.part, each.start_us, side, (None, None)): each for side in (0, 1) for each in sides[side]}
    shared, halved = [], []
    for first, second in _close_pairs(list(points)):
        time_us, confidence = (first.time_us + second.time_us) // 2, _confidence(points[first], points[second])
        shared.append(replace(points[first], start_us=time_us, end_us=time_us, confidence=confidence))
        halved.append(Span(first.part, first.time_us, second.time_us + 1))
    return shared, halved


def _edges(segments: list[Segment], side: int) -> list[_Edge]:
    before = {(each.part, each.end_us): each.label for each in segments}
    after = {(each.part, each.start_us): each.label for each in segments}
    return [_Edge(*place, side, (before.get(place), after.get(place))) for place in before | after]


def _close_pairs(edges: list[_Edge]) -> Iterator[tuple[_Edge, _Edge]]:
    """The same change on both sides, with no other between them."""
    taken = None
    for first, second in pairwise(sorted(edges)):
        is_same = first.side != second.side and (first.part, first.change) == (second.part, second.change)
        if is_same and first != taken and second.time_us - first.time_us <= TOLERANCE_US:
            yield first, (taken := second)


def _overlaps(ones: Iterator[Segment], others: Iterator[Segment]) -> Iterator[Segment]:
    one, other = next(ones, None), next(others, None)
    while one and other:
        start_us, end_us = max(one.start_us, other.start_us), min(one.end_us, other.end_us)
        if (one.part, one.label) == (other.part, other.label) and start_us < end_us:
            split = start_us == 0 and (one.split or other.split)
            yield Segment(one.part, start_us, end_us, one.label, _confidence(one, other), split)
        if (one.part, one.end_us) <= (other.part, other.end_us):
            one = next(ones, None)
        else:
            other = next(others, None)


def _confidence(one: Segment, other: Segment) -> float | None:
    """It stays the model's only if neither reader made it their own."""
    return None if other.confidence is None else one.confidence
