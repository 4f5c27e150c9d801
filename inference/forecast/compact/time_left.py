"""How long a case has left, judged by the moments of other cases that had come as far.

A moment is like another if it is in the same phase, has seen the same phases, and has taken about as long. Times are
logarithms, so that an answer can be scaled to a case that has been slower or quicker so far.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from statistics import NormalDist
from typing import Self

import numpy as np

from inference.forecast.answers import QUANTILES
from inference.forecast.compact.tally import Tally
from inference.forecast.tree import Tree
from inference.recording import UNLABELLED, Floats, Labels

MAX_PRECEDENTS, PER_CASE, TRIAL_MOMENTS = 2400, 80, 400
# Added to times before their logarithms are taken, so that the first and last seconds are not worlds apart.
HELD_FLOOR, ELAPSED_FLOOR, LEFT_FLOOR = 60, 200, 30
SEEN_SECONDS = 60
# How much the time in the phase and the time in all matter, and how far the pace so far is expected to last.
LIKENESSES, PACES = ((0.7, 0), (0, 0), (0, 1.2)), (0.3, 0, -0.3)
KEPT_SETTINGS = 3
USUAL_SPREAD, IMAGINED_CASES = 0.7, 1.5
REACH = np.array([NormalDist().inv_cdf(each) for each in QUANTILES])  # in spreads from the middle


@dataclass(frozen=True, eq=False)
class TimeLeft:
    places: Floats  # [S, 2 * phases + 2]: see `_places`
    left: Floats  # [S]
    weight: Floats  # [S]
    cases: Floats  # [1]: how many they come from
    settings: Floats  # [any, 3]: a likeness and a pace; the answers of several are averaged

    @classmethod
    def fit(cls, timelines: Sequence[Labels], tree: Tree) -> Self:
        """The settings are those that do best when each case is judged by the others."""
        rows = []
        for number, labels in enumerate(timelines):
            labelled = np.flatnonzero(labels != UNLABELLED)
            count = min(len(labelled), PER_CASE, -(-MAX_PRECEDENTS // len(timelines)))
            moments = labelled[((np.arange(count) + (0.5 + 0.618 * number) % 1) * len(labelled) / count).astype(int)]
            # Halfway between counting every second and counting every case, so that one long case does not rule.
            weight = np.full(count, np.sqrt(len(labelled)) / count)
            left = np.log(len(labels) - moments + LEFT_FLOOR)
            rows.append((_places(Tally(labels, tree, moments)), left, weight, np.full(count, number)))
        places, left, weight, case = (np.concatenate(column, dtype=np.float32) for column in zip(*rows, strict=True))
        settings = np.array([(*likeness, pace) for likeness, pace in product(LIKENESSES, PACES)], np.float32)
        model = cls(places, left, weight, np.array([len(timelines)], np.float32), settings[1 :: len(PACES)])
        if len(timelines) < 3:
            return model
        tried = slice(None, None, -(-len(left) // TRIAL_MOMENTS))
        middles, _ = replace(model, settings=settings)._guesses(places[tried], case[tried, None] != case)
        best = np.argsort(np.abs(np.exp(middles) - np.exp(left[tried])) @ weight[tried], kind="stable")[:KEPT_SETTINGS]
        return replace(model, settings=settings[best])

    def seconds(self, tally: Tally) -> Floats:
        """[N, QUANTILES]"""
        middle, spread = (each.mean(axis=0)[:, None] for each in self._guesses(_places(tally)))
        return np.asarray((np.exp(middle + spread * REACH) - LEFT_FLOOR).clip(min=1), np.float32)

    def _guesses(self, places: Floats, allowed: Labels | bool = True) -> tuple[Floats, Floats]:
        """The middle and the spread of the logarithm of the time left, each [settings, N]."""
        left, elapsed, middles, spreads = self.left - self.left.mean(), self.places[:, -1], [], []
        terms = self.weight[:, None] * np.column_stack([left**0, left, elapsed, left**2, left * elapsed, elapsed**2])
        means: dict[tuple[float, ...], Floats] = {}
        for *likeness, pace in self.settings.tolist():
            if (key := tuple(likeness)) not in means:
                scale = np.append(np.ones(places.shape[1] - 2), likeness).astype(np.float32)
                closeness = 2 * (places * scale) @ (self.places * scale).T - ((self.places * scale) ** 2).sum(axis=1)
                closeness = closeness if allowed is True else np.where(allowed, closeness, -1e4)
                sums = np.exp((closeness - closeness.max(axis=1, keepdims=True)).clip(min=-30)) @ terms
                means[key] = (sums[:, 1:] / sums[:, :1]).T
            mean, then, square, both, then_square = means[key]
            variance = square - 2 * pace * both + pace**2 * then_square - (mean - pace * then) ** 2
            degrees = self.cases[0] - 1
            spreads.append(
                np.sqrt((degrees * variance + IMAGINED_CASES * USUAL_SPREAD**2) / (degrees + IMAGINED_CASES))
            )
            middles.append(self.left.mean() + mean + pace * (places[:, -1] - then))
        return np.array(middles), np.array(spreads)


def _places(tally: Tally) -> Floats:
    """Which phase it is, which have been seen, and the logarithms of the time in this one and in all."""
    phases = tally.tree.nodes_of(0)
    seen = -np.expm1(-tally.seconds[:, phases] / SEEN_SECONDS)
    times = np.log1p(np.column_stack([tally.held[:, 0] / HELD_FLOOR, tally.moments / ELAPSED_FLOOR]))
    return np.hstack([1.5 * tally.active[:, phases], seen, times], dtype=np.float32)
