"""Numbers as the shapes that the templates in insights/charts draw."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from indexer.insights.measures import Unit
from indexer.library.label_table import Floats
from indexer.library.ribbons import percent

SMALL_SAMPLE = 5  # fewer cases than this get no box and no percentile
MOST_DOTS = 30
PERCENTILES = (5, 25, 50, 75, 95)
NODE_SPACING = 26


def count_cases(count: int) -> str:
    return "1 case" if count == 1 else f"{count:,} cases"


@dataclass(frozen=True)
class Bar:
    name: str
    width: str
    text: str
    url: str
    small: bool = False


@dataclass
class Spread:
    """How a number varies between cases, and where one case's `own` value lies among them."""

    name: str
    unit: Unit
    values: Floats
    url: str
    own: float | None = None
    colour: str = ""

    def __post_init__(self) -> None:
        self.values = self.values[~np.isnan(self.values)]
        self.count, self.small = len(self.values), len(self.values) < SMALL_SAMPLE
        self.percentiles: list[float] = np.percentile(self.values, PERCENTILES).tolist() if self.count else []
        self.dotted: list[float] = self.values.tolist() if self.count <= MOST_DOTS else []
        self.scale = max(0, self.own or 0, *self.percentiles, *self.dotted)

    @classmethod
    def on_one_scale(cls, spreads: list[Self]) -> list[Self]:
        scale = max((each.scale for each in spreads), default=0)
        for each in spreads:
            each.scale = scale
        return spreads

    @property
    def own_text(self) -> str:
        return "" if self.own is None else self.unit.show(self.own)

    @property
    def median(self) -> str:
        return self.unit.show(self.percentiles[2]) if self.count else ""

    @property
    def middle_half(self) -> str:
        return "" if self.small else " to ".join(map(self.unit.show, self.percentiles[1::2]))

    @property
    def rank(self) -> str:
        if self.own is None or not self.count:
            return ""
        differences = np.round(self.values - self.own, 6)
        lower, higher = int((differences < 0).sum()), int((differences > 0).sum())
        if not lower + higher:
            return f"Same as all {self.count:,}"
        return f"Above {lower:,} of {self.count:,}" if lower >= higher else f"Below {higher:,} of {self.count:,}"

    @property
    def box(self) -> dict[str, str]:
        if self.small:
            return {}
        places = (percent(value, self.scale) for value in self.percentiles)
        width = percent(self.percentiles[3] - self.percentiles[1], self.scale)
        return dict(zip(("low", "left", "median", "right", "high"), places, strict=True), width=width)

    @property
    def dots(self) -> list[str]:
        return [percent(value, self.scale) for value in self.dotted]

    @property
    def mark(self) -> str:
        return "" if self.own is None else percent(self.own, self.scale)


@dataclass(frozen=True)
class Arc:
    path: str
    width: str
    backwards: bool
    text: str
    url: str


@dataclass(frozen=True)
class ArcDiagram:
    """Names down the middle. Moves down the list curve to the right, and moves back up it to the left."""

    nodes: list[tuple[str, int]]
    arcs: list[Arc]
    height: int


def arc_diagram(names: list[str], moves: Mapping[tuple[str, str], tuple[int, str]]) -> ArcDiagram:
    """`moves` has a count and a link for each pair of names."""
    used = {name for pair in moves for name in pair}
    shown = [name for name in names if name in used]
    spacing = max(NODE_SPACING, 220 // max(len(shown), 1))
    ys = {name: index * spacing + spacing // 2 for index, name in enumerate(shown)}
    most, height, arcs = max((count for count, _ in moves.values()), default=1), len(shown) * spacing, []
    for (source, target), (count, url) in moves.items():
        top, bottom = ys[source], ys[target]
        side = 1 if bottom > top else -1
        edge, bulge = 100 * side, round(side * (120 + 200 * abs(bottom - top) / height))
        path = f"M{edge} {top + 4 * side}C{bulge} {top} {bulge} {bottom} {edge} {bottom - 4 * side}"
        width = f"{1 + 7 * math.sqrt(count / most):.1f}"
        arcs.append(Arc(path, width, side < 0, f"{source} to {target}: {count:,}", url))
    return ArcDiagram(list(ys.items()), arcs, height)
