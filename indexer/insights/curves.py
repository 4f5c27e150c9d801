"""A learning curve, as the shapes that insights/charts/curve.html draws."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Self

import numpy as np
from django.urls import reverse
from numpy.lib.stride_tricks import sliding_window_view

from annotations.models import Case
from indexer.insights.drawing import SMALL_SAMPLE, Spread
from indexer.insights.measures import COUNT, Unit
from indexer.library.label_table import Floats, Ints

WIDTH, HEIGHT = 260, 110
MOST_LINKED = 60  # more dots than this are too close together to be clicked
MOST_BENDS = 40
LONGEST_RUN = 20


@dataclass(frozen=True)
class Point:
    name: str
    day: date | None
    url: str

    @classmethod
    def of(cls, case: Case) -> Self:
        return cls(str(case), case.operated_on, reverse("report", args=[case.pk]))


@dataclass
class Curve:
    name: str
    unit: Unit
    colour: str
    url: str
    numbers: Ints  # rising, from 1 for the surgeon's first case
    values: Floats
    last_number: int
    peers: Spread | None
    points: Mapping[int, Point]  # by number; empty if the dots are not to be links

    def __post_init__(self) -> None:
        self.count = len(self.values)
        # The median of a rare event's count would always be 0.
        self.average = "mean" if self.unit is COUNT else "median"
        # The mean of a rare event's count can lie above its highest percentile.
        peers = (self.peers.percentiles[-1], self._peers_typical) if self.peers else ()
        self._top = max([self.values.max(initial=0), *peers])

    @property
    def run(self) -> int:
        """How many cases in a row are averaged, or 0 if there are too few to tell the first from the latest."""
        return min(max(self.count // 5, SMALL_SAMPLE), LONGEST_RUN) if self.count >= 2 * SMALL_SAMPLE else 0

    @property
    def first(self) -> str:
        return self.unit.show(self._typical(self.values[: self.run]))

    @property
    def latest(self) -> str:
        """Or of them all, without a `run`."""
        return self.unit.show(self._typical(self.values[-self.run :]))

    @property
    def peers_typical(self) -> str:
        return self.unit.show(self._peers_typical)

    @property
    def top(self) -> str:
        return self.unit.show(self._top)

    @property
    def band(self) -> dict[str, str]:
        """The peers' typical value, and the heights of their percentiles unless they are too few."""
        if not self.peers:
            return {}
        low, lower, _, upper, high, typical = self._y(np.array([*self.peers.percentiles, self._peers_typical]))
        outer, inner = (f"M0 {one:.1f}H{WIDTH}V{other:.1f}H0Z" for one, other in ((low, high), (lower, upper)))
        return {"line": f"M0 {typical:.1f}H{WIDTH}", **({} if self.peers.small else {"outer": outer, "inner": inner})}

    @property
    def line(self) -> str:
        """Each run's typical value, at the middle of the run."""
        if not self.run:
            return ""
        starts = np.unique(np.linspace(0, self.count - self.run, MOST_BENDS).round().astype(int))
        runs = sliding_window_view(self.values, self.run)[starts]
        middles = sliding_window_view(self.numbers, self.run)[starts].mean(axis=1)
        places = zip(self._x(middles).tolist(), self._y(self._average(runs)).tolist(), strict=True)
        return " ".join(f"{x:.1f},{y:.1f}" for x, y in places)

    @property
    def cloud(self) -> str:
        """All the dots as one path, since hundreds of elements in each of dozens of charts would be slow."""
        places = np.column_stack([self._x(self.numbers), self._y(self.values)]).round().astype(int)
        return "M%d %dh0" * self.count % tuple(places.ravel().tolist())

    @property
    def dots(self) -> list[tuple[str, str, str, str]]:
        """The place, text and link of each."""
        found = []
        for number, value, x, y in zip(
            self.numbers.tolist(), self.values.tolist(), self._x(self.numbers), self._y(self.values), strict=True
        ):
            point = self.points[number]
            text = f"{number}. {point.name}, {point.day:%d %b %Y}: {self.unit.show(value)}"
            found.append((f"{x:.1f}", f"{y:.1f}", text, point.url))
        return found

    @cached_property
    def _peers_typical(self) -> float:
        return self._typical(self.peers.values) if self.peers else np.nan

    def _typical(self, values: Floats) -> float:
        return float(self._average(values))

    def _average(self, values: Floats) -> Floats:
        """Along the last axis."""
        return np.asarray(values.mean(axis=-1) if self.average == "mean" else np.median(values, axis=-1))

    def _x(self, numbers: Ints | Floats) -> Floats:
        return np.asarray(WIDTH * (numbers - 0.5) / self.last_number)

    def _y(self, values: Floats) -> Floats:
        return np.asarray(HEIGHT * (1 - values / (self._top or 1)))
