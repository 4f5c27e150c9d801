"""A timeline as a row of coloured stripes."""

from collections.abc import Iterable
from dataclasses import dataclass

from indexer.library.label_table import ABSENT
from indexer.library.timeline_table import TimelineTable

RIBBON_WIDTH = 1000
LEAST_EVENT_WIDTH = 2


def percent(value: float, scale: float) -> str:
    return f"{100 * value / (scale or 1):.1f}%"


@dataclass(frozen=True)
class Stripe:
    """Everything in a ribbon that has one name."""

    name: str
    colour: str
    path: str


def ribbon(table: TimelineTable, row: int, level: int, scale_us: int | None = None) -> list[Stripe]:
    runs, names, colours = table.runs(level).of_row(row), table.labels.names[level], table.labels.colours[level]
    numbered = zip(table.labels.name[level][runs.label].tolist(), runs.start.tolist(), runs.end.tolist(), strict=True)
    stretches = ((names[name], colours[name], start, end) for name, start, end in numbered if name != ABSENT)
    return stripes(stretches, scale_us or int(table.duration_us[row]))


def event_lanes(table: TimelineTable, row: int) -> list[list[Stripe]]:
    """A ribbon for each type that the case has. A point or a brief event is widened until it can be seen."""
    scale_us, labels = int(table.duration_us[row]), table.labels
    least_us, lanes = LEAST_EVENT_WIDTH * scale_us // RIBBON_WIDTH, []
    for start, end, label, _ in sorted(table.events.all.of_row(row).as_tuples(), key=lambda event: event[2]):
        kind = labels.event_types[label - len(labels.labels)]
        lanes.append((kind.name, kind.colour, min(start, scale_us - least_us), max(end, start + least_us)))
    return [[stripe] for stripe in stripes(lanes, scale_us)]


def stripes(stretches: Iterable[tuple[str, str, int, int]], scale_us: int) -> list[Stripe]:
    """From each stretch's name, colour, start and end."""
    scale, strokes = RIBBON_WIDTH / (scale_us or 1), dict[tuple[str, str], list[str]]()
    for name, colour, start, end in stretches:
        strokes.setdefault((name, colour), []).append(f"M{start * scale:.1f} .5H{end * scale:.1f}")
    return [Stripe(name, colour, "".join(own)) for (name, colour), own in strokes.items()]
