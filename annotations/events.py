"""Events, the checks that say where a person looked for them, and the detector's place among them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TypeVar

from msgspec.structs import replace

from annotations.errors import Refusal
from annotations.models import Case, Detection, EventType
from annotations.segments import Event, EventCheck, Layout, Span, clock, subtract, union

InLane = TypeVar("InLane", Event, EventCheck)
Lane = tuple[int, int]  # a part and an event type


def of_type(items: Iterable[InLane], type_id: int) -> list[InLane]:
    return [item for item in items if item.type == type_id]


def lane(item: Event | EventCheck) -> Lane:
    return item.part, item.type


def lanes_of(events: Iterable[Event], checks: Iterable[EventCheck]) -> set[Lane]:
    return {*map(lane, events), *map(lane, checks)}


def tidy(events: Iterable[Event]) -> list[Event]:
    """Events of one type that overlap become one, which is a person's if either was. Those that meet stay apart."""
    tidied: list[Event] = []
    for event in sorted(events, key=lambda event: (lane(event), event.start_us, event.end_us)):
        last = tidied[-1] if tidied and lane(tidied[-1]) == lane(event) else None
        if last and (event.start_us < last.end_us or event.start_us == last.start_us):
            confidence = None if None in (last.confidence, event.confidence) else last.confidence
            tidied[-1] = replace(last, end_us=max(last.end_us, event.end_us), confidence=confidence)
        else:
            tidied.append(event)
    return tidied


def tidy_checks(checks: Iterable[Event | EventCheck]) -> list[EventCheck]:
    """The fewest checks that cover the same time for each type."""
    by_type: dict[int, list[Span]] = defaultdict(list)
    for check in checks:
        if check.duration_us:
            by_type[check.type].append(check)
    return [
        EventCheck(span.part, span.start_us, span.end_us, type_id)
        for type_id, spans in by_type.items()
        for span in union(spans)
    ]


def fit(items: Iterable[InLane], layout: Layout) -> list[InLane]:
    """As `Layout.fit`, with those that start together in the order of their types."""
    return layout.fit(sorted(items, key=lambda item: item.type))


def validated_events(events: list[Event], layout: Layout, types: Mapping[int, EventType]) -> list[Event]:
    # A page may still hold a model's events of a type that was deleted, and those are nobody's work.
    events = [event for event in events if event.type in types or event.confidence is None]
    for event in events:
        if not (event_type := types.get(event.type)):
            raise Refusal(f"Event type {event.type} is not in this project. If it was deleted, reload the page.")
        if event.duration_us < 0 or event_type.is_point != (event.duration_us == 0):
            rule = "end where it starts" if event_type.is_point else "end after it starts"
            raise Refusal(f"“{event_type}” is a {event_type.kind}, so the one at {clock(event.start_us)} must {rule}.")
    return fit(tidy(events), layout)


def detected(case: Case) -> list[Event]:
    """What the detector found out of body, whatever people have said since."""
    found = Detection.objects.filter(
        part__case=case,
        part__case__project__detects_out_of_body=True,
        part__case__project__event_types__out_of_body=True,
    )
    return tidy(
        Event(part, start_us, end_us, type_id, confidence)
        for part, rows, type_id in found.values_list("part", "stretch_rows", "part__case__project__event_types")
        for start_us, end_us, confidence in rows
    )


def shown(case: Case, events: Iterable[Event], checks: Iterable[EventCheck]) -> list[Event]:
    """A revision's events, and the detector's wherever no person has checked for out of body."""
    found = detected(case)
    return tidy([*events, *(subtract(found, of_type(checks, found[0].type)) if found else [])])
