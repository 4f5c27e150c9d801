"""What an import says of the labels that it stored."""

from dataclasses import dataclass, field

from annotations.formats.label_studio import clocks
from annotations.formats.label_studio.placed import Placed
from annotations.formats.label_studio.reading import Annotation
from annotations.formats.label_studio.resolving import Doubt, Resolved
from annotations.segments import SECOND, clock

_OVERLAPS = {"middle": "met in the middle", "earlier": "won by the earlier", "later": "won by the later"}


@dataclass
class LabelReport:
    """What importing did to the export's regions."""

    regions: int = 0
    segments: int = 0
    overlaps: int = 0
    regions_inside_another: int = 0
    new_labels: dict[str, str] = field(default_factory=dict)
    respelled: dict[str, str] = field(default_factory=dict)
    doubts: dict[str, list[Doubt]] = field(default_factory=dict)  # by the name of their part
    notes: list[str] = field(default_factory=list)
    revision: int | None = None
    overlap_rule: str = "middle"
    redirected: dict[str, str] = field(default_factory=dict)  # labels of the export, and those that the user meant
    events: int = 0
    new_event_types: list[str] = field(default_factory=list)

    def summary(self) -> list[str]:
        changes = {
            f"Overlaps between neighbours, {_OVERLAPS[self.overlap_rule]}": self.overlaps,
            "Regions inside another, which won their span": self.regions_inside_another,
            "New labels": len(self.new_labels),
            "Events": self.events,
            "New event types": ", ".join(self.new_event_types),
        }
        return [
            *([f"{self.regions} regions became {self.segments} segments."] if self.regions or not self.events else []),
            *(f"{change}: {count}." for change, count in changes.items() if count),
            *(f"“{typed}” was read as “{label}”." for typed, label in self.respelled.items()),
            *self.notes,
        ]

    def decisions(self) -> list[str]:
        return [
            f"{part}: {doubt.text}; {f'“{doubt.kept}” was kept' if doubt.kept else 'left out'}."
            for part, doubts in self.doubts.items()
            for doubt in doubts
            if doubt.kind != "past_the_end" or not doubt.kept  # one note covers those
        ]

    def describe(self, placed: Placed, annotation: Annotation, resolved: Resolved) -> None:
        self.regions += len(annotation.regions)
        self.segments += len(resolved.stretches)
        self.overlaps += resolved.overlaps
        self.regions_inside_another += resolved.nested
        if resolved.doubts:
            self.doubts[placed.name] = resolved.doubts
        notes = [*annotation.notes, *resolved.notes, *clocks.explain(placed.lead_us)]
        end_us, labelled_us = placed.end_us, annotation.labelled_us
        if labelled_us > end_us + SECOND:
            notes.append(f"the labels run to {clock(labelled_us)}, past the video's end at {clock(end_us)}.")
        elif 0 < annotation.length_us < end_us - SECOND:
            notes.append(f"it lasts {clock(end_us)}, but what was labelled lasted {clock(labelled_us)}.")
        self.notes += [f"{placed.name}: {note}" for note in notes]
