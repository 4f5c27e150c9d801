"""How far the agents are trusted, against the trivial forecasts that they are blended with."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from inference.forecast.answers import Answers
from inference.forecast.tree import Tree
from inference.recording import Floats, Labels


@dataclass(frozen=True, eq=False)
class Blend:
    # [horizons + depth, 3]: the shares of the agents, the transition table and "nothing changes" in the label at each
    # horizon, and in what comes next on each level.
    shares: Floats
    # [1 + depth, 3]: for the time left and each level's next change, how far the median is pulled towards the usual
    # one, and how much the range is stretched below and above it.
    timing: Floats

    @classmethod
    def uniform(cls, horizons: int, depth: int, shares: tuple[float, ...], timing: tuple[float, ...]) -> Self:
        return cls(np.array([shares] * (horizons + depth), np.float32), np.array([timing] * (1 + depth), np.float32))

    @classmethod
    def cautious(cls, horizons: int, depth: int) -> Self:
        """Until held-out cases say otherwise."""
        return cls.uniform(horizons, depth, (0.7, 0.29, 0.01), (0.3, 1.1, 1.1))

    @classmethod
    def agents_alone(cls, horizons: int, depth: int) -> Self:
        return cls.uniform(horizons, depth, (1, 0, 0), (0, 1, 1))

    def horizon(self, column: int, own: Floats, table: Floats, states: Labels) -> Floats:
        """Of two forecasts [N, K]."""
        agents, counted, unchanged = self.shares[column]
        blended: Floats = agents * own + counted * table
        blended[np.arange(len(states)), states] += unchanged
        return blended

    def answers(self, own: Answers, usual: Answers, tree: Tree) -> Answers:
        # "Nothing changes" does not say what comes next, so the table gets its share.
        trust = self.shares[-tree.depth :, 0][tree.level]
        logs = np.log(own.times)
        median = logs[..., 1:2] + self.timing[:, :1] * (np.log(usual.times) - logs)[..., 1:2]
        times = np.rint(np.exp(median + self.timing[:, [1, 1, 2]] * (logs - logs[..., 1:2]))).clip(min=1)
        times = np.minimum.accumulate(times, axis=1)  # no level outlasts the one above it, or the case
        return Answers(trust * own.next + (1 - trust) * usual.next, times[:, 1:], times[:, 0])
