"""Which controls make the timeline, and which mark events beside it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from msgspec import Struct

from annotations.formats.label_studio.config import REGION_KINDS, Config, control_key, level_named
from annotations.formats.label_studio.levels import Region, covered_us, find_levels
from annotations.formats.label_studio.marks import Mark
from annotations.segments import clock
from annotations.taxonomy.lookup import Taxonomy
from annotations.taxonomy.paths import name_key

OWN_EVENTS = "scopeline_events"  # the control of Scopeline's own exports
# Dragging makes neighbours overlap a little. When this share of a control's time is claimed twice, it was meant.
CONCURRENT_SHARE = 0.2
_EVENT_WORDS = re.compile(r"(?<!pr)event|adverse|complication")


class Occurrence(Struct, frozen=True, gc=False):
    """An event as a file gives it, by the name of its type."""

    start_us: int
    end_us: int
    name: str
    is_instant: bool
    confidence: float | None = None


@dataclass(frozen=True)
class Wishes:
    """What the user has said of the controls, and what the project suggests."""

    levels: Sequence[str] = ()
    events: Sequence[str] = ()
    event_names: Collection[str] = ()  # the keys of the project's event types that are not also labels

    @classmethod
    def of(cls, taxonomy: Taxonomy, levels: Sequence[str] = (), events: Sequence[str] = ()) -> Self:
        labels = {name_key(name) for label in taxonomy.labels.values() for name in label.path}
        types = (each for each in taxonomy.event_types.values() if not each.out_of_body)
        return cls(
            levels, events, {name_key(name) for each in types for name in (each.name, *each.former_names)} - labels
        )

    def event_controls(self, values: dict[str, set[str]], concurrent: Collection[str] = ()) -> set[str]:
        """Of controls with these labels. Names and overlaps count only while some control is left for the timeline."""
        sure = values.keys() & set(map(control_key, [*self.events, OWN_EVENTS]))
        if self.levels:
            return sure
        free = {control for control in values.keys() - sure if level_named(control) is None}
        known = {control: [name_key(each) in self.event_names for each in values[control]] for control in free}
        sure |= {control for control in free if sum(known[control]) > len(known[control]) / 2}
        likely = {control for control in free if names_events(control) or control in concurrent}
        return sure | likely if values.keys() - sure - likely else sure


def names_events(name: str) -> bool:
    return _EVENT_WORDS.search(control_key(name)) is not None


class Controls:
    """The controls of annotations that belong together."""

    def __init__(self, annotations: list[list[Mark]], configs: Sequence[Config], wishes: Wishes) -> None:
        used: dict[str, set[str]] = defaultdict(set)
        self._ranged: set[str] = set()
        for mark in (mark for marks in annotations for mark in marks):
            used[mark.control].update(mark.labels)
            self._ranged.update(mark.labels if mark.end_us > mark.start_us else ())
        offered = {
            control_key(control.name): set(filter(None, control.values))
            for config in configs
            if any(config.position(name) is not None for name in used)
            for control in config.controls
            if control.kind in REGION_KINDS
        }
        values = {name: used.get(name, set()) | offered.get(name, set()) for name in {*used, *offered}}
        self.for_events = wishes.event_controls(values, _concurrent(annotations) if len(values) > 1 else ())
        # An annotator who could choose a label and did not has said that it is absent.
        self.looked_for = sorted({name for control in self.for_events for name in values[control]})
        self.has_only_events = bool(values) and values.keys() == self.for_events
        self._named = set(map(name_key, wishes.events))
        self._known = () if wishes.levels else wishes.event_names

        rest = [self._level_marks(marks) for marks in annotations]
        self._levels = find_levels(rest, configs, wishes.levels)
        self._left_out = used.keys() - self.for_events - set(self._levels.order) if wishes.levels else set[str]()
        self._is_stacked = any(len({mark.control for mark in marks}) > 1 for marks in rest)

    def notes(self) -> Iterable[str]:
        if self._is_stacked:
            yield f"Labels were made from the controls {', '.join(self._levels.order)}, in that order."
        if named := sorted(self.for_events - {OWN_EVENTS}):
            yield f"Events were read from {', '.join(named)}."
        if self._left_out:
            yield (
                f"These controls were not asked for, and were left out: {', '.join(sorted(self._left_out))}. "
                "To keep one, ask for it as events."
            )

    def regions(self, marks: list[Mark]) -> list[Region]:
        return self._levels.regions(self._level_marks(marks))

    def events(self, marks: list[Mark], notes: list[str]) -> list[Occurrence]:
        """The regions of the event controls, and the points of any other, for which a timeline has no room."""
        found = []
        for mark in marks:
            is_point = mark.start_us == mark.end_us and mark.kind in REGION_KINDS and mark.control not in self._left_out
            # A click that was meant as a drag has the label of other regions, or one with levels.
            is_slip = any(label in self._ranged or "." in label for label in mark.labels)
            if mark.labels and (self._is_event(mark) or (is_point and not is_slip)):
                found += [Occurrence(mark.start_us, mark.end_us, name, mark.is_instant) for name in mark.labels]
            elif is_point:
                notes.append(f"the region at {clock(mark.start_us)} has no length; left out.")
            elif mark.control in self.for_events:
                notes.append(f"the event at {clock(mark.start_us)} has no label; left out.")
        notes += sorted({f"“{each.control}” describes events, which keep no details." for each in self._details(marks)})
        return found

    def _level_marks(self, marks: list[Mark]) -> list[Mark]:
        details = set(self._details(marks))
        return [
            mark
            for mark in marks
            if not self._is_event(mark) and mark.end_us > mark.start_us and not (details and mark in details)
        ]

    def _is_event(self, mark: Mark) -> bool:
        """Where one control holds everything, single labels may be events."""
        if mark.control in self.for_events:
            return True
        if not (self._named or self._known) or len(mark.labels) != 1 or mark.kind not in REGION_KINDS:
            return False
        key = name_key(mark.labels[0])
        return key in self._named or (key in self._known and level_named(mark.control) is None)

    def _details(self, marks: list[Mark]) -> list[Mark]:
        """Per-region choices that belong to an event, and so to no level."""
        if not self.for_events:
            return []
        drawn = [mark for mark in marks if mark.kind in REGION_KINDS]
        places = {mark.place for mark in drawn if mark.control in self.for_events}
        places -= {mark.place for mark in drawn if mark.control not in self.for_events}
        choices = (mark for mark in marks if mark.kind not in REGION_KINDS and mark.control not in self.for_events)
        return [mark for mark in choices if mark.place in places]


def _concurrent(annotations: list[list[Mark]]) -> set[str]:
    """The controls whose own regions lie over one another, as instruments do."""
    claimed, covered = defaultdict[str, int](int), defaultdict[str, int](int)
    for marks in annotations:
        by_control = defaultdict(list)
        for mark in (mark for mark in marks if mark.kind in REGION_KINDS):
            by_control[mark.control].append(mark)
        for control, own in by_control.items():
            claimed[control] += sum((mark.end_us - mark.start_us) * len(mark.labels) for mark in own)
            covered[control] += covered_us(own)
    return {control for control in claimed if claimed[control] > covered[control] * (1 + CONCURRENT_SHARE)}
