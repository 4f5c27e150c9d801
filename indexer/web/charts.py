"""Numbers as the coordinates that the chart templates draw."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from statistics import fmean

from annotations.taxonomy.colours import HUES

WIDTH, HEIGHT = 300, 200
MAX_POINTS = 60
# Once the hues run out, dashes tell lines apart.
DASHES = ["none", "6 3", "2 3"]

Points = Sequence[Sequence[float]]


@dataclass(frozen=True)
class Line:
    name: str
    points: str
    colour: str
    dashes: str


@dataclass(frozen=True)
class LineChart:
    x_title: str
    y_title: str
    x_max: float
    y_max: float
    lines: list[Line]


def line_chart(x_title: str, y_title: str, series: dict[str, Points], size: tuple[float, float] = (1, 1)) -> LineChart:
    x_max, y_max = size
    styles = cycle((hue, dashes) for dashes in DASHES for hue in HUES[:7])
    lines = [
        Line(name, " ".join(f"{x / x_max * WIDTH:.1f},{(1 - y / y_max) * HEIGHT:.1f}" for x, y in points), *style)
        for (name, points), style in zip(series.items(), styles, strict=False)
    ]
    return LineChart(x_title, y_title, x_max, y_max, lines)


def training_chart(curves: dict[str, list[float]]) -> LineChart | None:
    series: dict[str, Points] = {name: _thinned(values) for name, values in curves.items() if len(values) > 1}
    if not series:
        return None
    longest, highest = max(map(len, curves.values())), max(y for points in series.values() for _, y in points)
    return line_chart("Step", "Training loss", series, (longest - 1, highest or 1))


def _thinned(values: list[float]) -> Points:
    """Means of neighbouring steps, since the loss of single batches is mostly noise."""
    step = math.ceil(len(values) / MAX_POINTS)
    return [(start, fmean(values[start : start + step])) for start in range(0, len(values), step)]
