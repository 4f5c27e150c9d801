"""What the writer of every export format is given."""

from dataclasses import dataclass

from annotations.models import Case, Part, Revision
from annotations.segments import Event, EventCheck, Layout, Segment


@dataclass(frozen=True)
class Exported:
    """One case's timeline, as it applies to its parts today."""

    case: Case
    revision: Revision
    layout: Layout
    segments: list[Segment]
    events: list[Event]  # the revision's own, without the detector's
    event_checks: list[EventCheck]

    def events_of(self, part: Part) -> list[Event]:
        return [event for event in self.events if event.part == part.pk]

    def segments_of(self, part: Part) -> list[Segment]:
        return [segment for segment in self.segments if segment.part == part.pk]
