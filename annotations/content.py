"""What a revision says: as it is stored, as it applies to the parts today, and as it may come from outside."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TypeVar

from msgspec.structs import astuple, replace

from annotations.errors import Refusal
from annotations.events import InLane, Lane, fit, lane, lanes_of, tidy, tidy_checks, validated_events
from annotations.models import Revision, Rows
from annotations.segments import Event, EventCheck, Layout, Segment, Span, clock, subtract, union
from annotations.taxonomy.lookup import Taxonomy

T = TypeVar("T", Segment, Event)


@dataclass(frozen=True)
class Content:
    segments: list[Segment]
    touched: list[Span] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    event_checks: list[EventCheck] = field(default_factory=list)

    @property
    def has_labels(self) -> bool:
        """A gap that a person has made counts too."""
        return bool(self.segments or self.touched)

    def fitted(self, layout: Layout) -> "Content":
        events, checks = fit(self.events, layout), fit(self.event_checks, layout)
        return Content(layout.fit(self.segments), layout.fit(self.touched), events, checks)

    def lanes(self) -> set[Lane]:
        return lanes_of(self.events, self.event_checks)

    def worked_lanes(self) -> set[Lane]:
        """Those in which a person has marked or checked something."""
        return lanes_of((event for event in self.events if event.confidence is None), self.event_checks)

    def with_lanes(self, other: "Content", chosen: set[Lane]) -> "Content":
        """With the other's events and checks in these lanes, in place of its own."""

        def mixed(own: list[InLane], others: list[InLane]) -> list[InLane]:
            kept = [each for each in own if lane(each) not in chosen]
            return kept + [each for each in others if lane(each) in chosen]

        events, checks = mixed(self.events, other.events), mixed(self.event_checks, other.event_checks)
        return Content(self.segments, self.touched, tidy(events), tidy_checks(checks))

    def rows(self) -> Rows:
        lists: list[Iterable[Span]] = [self.segments, self.touched, self.events, self.event_checks]
        return Rows(*(list(map(astuple, spans)) for spans in lists))


def stored(revision: Revision | None, taxonomy: Taxonomy) -> Content:
    """With merged labels resolved, and without the event types that were deleted."""
    if not revision:
        return Content([])
    return Content(
        [Segment(*row[:3], taxonomy.resolve(row[3]), *row[4:]) for row in revision.segment_rows],  # type: ignore[call-arg]
        [Span(*row) for row in revision.touched_rows],
        [Event(*row) for row in revision.event_rows if row[3] in taxonomy.event_types],
        [EventCheck(*row) for row in revision.event_check_rows if row[3] in taxonomy.event_types],
    )


def read(revision: Revision | None, layout: Layout, taxonomy: Taxonomy) -> Content:
    """A revision as it applies today: in the parts' order, and within their ends."""
    return stored(revision, taxonomy).fitted(layout)


def validated(content: Content, layout: Layout, taxonomy: Taxonomy) -> Content:
    """Content from outside in the form that `read` gives, or a refusal."""
    for span in (*content.segments, *content.touched, *content.events, *content.event_checks):
        if span.part not in layout.durations:
            raise Refusal(f"Part {span.part} does not belong to this case.")
        if span.duration_us <= 0 and not isinstance(span, Event):
            raise Refusal(f"The span at {clock(span.start_us)} of part {span.part} does not end after it starts.")
        if span.start_us >= layout.durations[span.part]:
            raise Refusal(f"The span at {clock(span.start_us)} lies past the end of part {span.part}. Use part time.")
    segments = layout.fit(replace(segment, label=taxonomy.resolve(segment.label)) for segment in content.segments)
    if unknown := {segment.label for segment in segments} - taxonomy.labels.keys():
        raise Refusal(f"Label {min(unknown)} is not in this project's taxonomy.")
    for left, right in pairwise(segments):
        if layout.start(right) < layout.end(left):
            raise Refusal(f"Two segments overlap at {clock(layout.start(right))}.")
    checks = tidy_checks(check for check in content.event_checks if check.type in taxonomy.event_types)
    return Content(
        segments,
        layout.fit(union(content.touched)),
        validated_events(content.events, layout, taxonomy.event_types) if content.events else [],
        fit(checks, layout),
    )


def with_hidden(content: Content, earlier: Content, layout: Layout) -> Content:
    """Carries over what lies past the end of a part. Nobody could see it, and a longer video will show it again."""
    visible = layout.between(0, layout.duration_us)
    touched = subtract((span for span in earlier.touched if span.part in layout.durations), visible)
    checks = subtract((check for check in earlier.event_checks if check.part in layout.durations), visible)
    return Content(
        _continued(content.segments, earlier.segments, layout),
        union([*content.touched, *touched]),
        _continued(content.events, earlier.events, layout),
        tidy_checks([*content.event_checks, *checks]),
    )


def _continued(visible: list[T], earlier: Iterable[T], layout: Layout) -> list[T]:
    def subject(span: T) -> tuple[int, int]:
        return span.part, astuple(span)[3]  # its label or its type

    spans = list(visible)
    last = {subject(span): index for index, span in enumerate(spans) if span.end_us == layout.durations[span.part]}
    for span in earlier:
        if (end_us := layout.durations.get(span.part)) is None:
            continue
        if span.start_us >= end_us:
            spans.append(span)
        elif span.end_us > end_us and (index := last.get(subject(span))) is not None:  # the part's end cut it in two
            spans[index] = replace(spans[index], end_us=span.end_us)
        elif span.end_us > end_us:
            spans.append(replace(span, start_us=end_us))
    return spans
