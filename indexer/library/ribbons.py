"""A timeline as a row of coloured stripes."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from indexer.library.label_table import ABSENT, Ints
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
    named, times = table.labels.name[level][runs.label], np.column_stack([runs.start, runs.end])
    return [
        Stripe(names[name], colours[name], _path(times[named == name], scale_us or int(table.duration_us[row])))
        for name in dict.fromkeys(named.tolist())
        if name != ABSENT
    ]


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
    times = dict[tuple[str, str], list[tuple[int, int]]]()
    for name, colour, start, end in stretches:
        times.setdefault((name, colour), []).append((start, end))
    return [Stripe(name, colour, _path(np.array(own), scale_us)) for (name, colour), own in times.items()]


def _path(times: Ints, scale_us: int) -> str:
    """From a start and an end in each row."""
    return "M%.1f .5H%.1f" * len(times) % tuple((times.ravel() * (RIBBON_WIDTH / (scale_us or 1))).tolist())
