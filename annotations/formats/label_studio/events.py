"""Turns the events of annotations into the project's own, and adds the types that it lacks."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from annotations.events import tidy
from annotations.formats.label_studio.controls import Occurrence
from annotations.formats.label_studio.placed import Placed
from annotations.formats.label_studio.reading import Annotation
from annotations.models import EventType
from annotations.segments import SECOND, Event, EventCheck, Span, clock
from annotations.taxonomy import event_types
from annotations.taxonomy.lookup import Taxonomy
from annotations.taxonomy.paths import name_key


@dataclass
class Lane:
    """What one annotation says of one type in one part."""

    rank: tuple[object, ...]
    source: str = ""
    events: list[Event] = field(default_factory=list)
    checks: list[EventCheck] = field(default_factory=list)


class EventImport:
    """Where several annotations speak of a lane, ground truth wins, and then the latest that found something."""

    def __init__(self, annotations: Iterable[tuple[Placed, Annotation]], taxonomy: Taxonomy) -> None:
        self._taxonomy, self._annotations = taxonomy, list(annotations)
        self._types: dict[str, EventType] = {}
        self._instant: dict[str, list[bool]] = defaultdict(list)
        for each in (each for _, annotation in self._annotations for each in annotation.events):
            self._instant[name_key(each.name)].append(each.is_instant)
        self._changes = Counter[str]()
        self.new_types: list[str] = []

        chosen: dict[tuple[int, int], Lane] = {}
        for placed, annotation in self._annotations:
            for key, lane in self._lanes(placed, annotation).items():
                lane.rank = annotation.preference[0], bool(lane.events), annotation.preference
                lane.source = f"{'file' if annotation.is_of_file else 'task'} {annotation.key}"
                loser, chosen[key] = sorted((chosen.get(key, Lane(())), lane), key=lambda each: each.rank)
                if not set(loser.events) <= set(chosen[key].events):
                    self._count(key[1], "was marked more than once in a part, and only one annotation of it was kept")
        self._sources = {f"{part} {type_id}": lane.source for (part, type_id), lane in chosen.items()}
        found = [event for lane in chosen.values() for event in lane.events]
        self.events, self.checks = tidy(found), [check for lane in chosen.values() for check in lane.checks]
        for type_id, joined in (Counter(e.type for e in found) - Counter(e.type for e in self.events)).items():
            self._count(type_id, "overlapped itself, and was joined", joined)

    def supersede(self, earlier: Mapping[str, str], withdrawn: Collection[int]) -> dict[str, str]:
        """Empties each lane whose annotation no longer speaks of it. Takes and returns the source of every lane."""
        present = {annotation.key for _, annotation in self._annotations}
        sources = {}
        for lane, source in earlier.items():
            (part, type_id), (kind, key) = map(int, lane.split()), source.split()
            if key not in present and not (kind == "task" and part in withdrawn):
                sources[lane] = source
            elif type_id in self._taxonomy.event_types:
                self.checks.append(EventCheck(part, 0, 0, type_id))  # it names the lane, and vouches for none of it
        return sources | self._sources

    def notes(self) -> list[str]:
        return [f"{change} ({count})." for change, count in self._changes.items()]

    def _lanes(self, placed: Placed, annotation: Annotation) -> dict[tuple[int, int], Lane]:
        lanes: dict[tuple[int, int], Lane] = defaultdict(lambda: Lane(()))
        looked_at = annotation.looked_at or Span(0, 0, placed.end_us)
        for name in dict.fromkeys(annotation.looked_for):
            for seen in placed.cut(looked_at.start_us, min(looked_at.end_us, placed.end_us)):
                if not (kind := self._type(name)).out_of_body:
                    lanes[seen.part, kind.pk].checks.append(EventCheck(seen.part, seen.start_us, seen.end_us, kind.pk))
        for occurrence in annotation.events:
            for event in self._events(placed, occurrence):
                lanes[event.part, event.type].events.append(event)
        return lanes

    def _events(self, placed: Placed, each: Occurrence) -> Iterator[Event]:
        kind = self._type(each.name)
        if not kind.is_point and each.start_us == each.end_us:
            kind, ranged = self._type(f"{kind.name[:90]} (point)", EventType.Kind.POINT), kind
            self._count(ranged.pk, f"is a range, so its points went to “{kind.name}”")
        elif kind.is_point and each.end_us - each.start_us > SECOND:
            self._count(kind.pk, "is a point, so its ranges keep only their starts")
        pieces = [placed.point(each.start_us)] if kind.is_point else placed.cut(each.start_us, each.end_us)
        if not pieces or each.start_us > placed.end_us:
            self._count(kind.pk, f"lies outside the video, which ends at {clock(placed.end_us)}, and is not shown")
        return (Event(piece.part, piece.start_us, piece.end_us, kind.pk, each.confidence) for piece in pieces)

    def _type(self, name: str, kind: str = "") -> EventType:
        if name not in self._types:
            if not (found := event_types.find(self._taxonomy, name)):
                instant = self._instant.get(name_key(name))
                kind = kind or (EventType.Kind.POINT if instant and all(instant) else EventType.Kind.RANGE)
                found = event_types.add(self._taxonomy, name, kind)
                self.new_types.append(found.name)
            self._types[name] = found
        return self._types[name]

    def _count(self, type_id: int, change: str, times: int = 1) -> None:
        self._changes[f"“{self._taxonomy.event_types[type_id].name}” {change}"] += times
