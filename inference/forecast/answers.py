"""What people ask of a forecast: what comes next, how soon, and how long is left."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np

from inference.recording import Floats, Labels

QUANTILES = (0.1, 0.5, 0.9)  # of every time: low, median and high
DEVIATIONS = np.array([NormalDist().inv_cdf(each) for each in QUANTILES])  # from the middle of a normal distribution


@dataclass(frozen=True, eq=False)
class Answers:
    """For N moments and the M nodes of a `Tree`. A level changes when its node does, so also when one above it does."""

    # [N, M]: the chance that each node is the next on its level. The last level's nodes are the paths, in order.
    # The present node has none. What a level's chances leave to 1 is the chance that the case ends first.
    next: Floats
    change_s: Floats  # [N, depth, QUANTILES]: seconds until each level changes or the case ends
    remaining_s: Floats  # [N, QUANTILES]: seconds until the case ends

    @property
    def times(self) -> Floats:
        """[N, 1 + depth, QUANTILES]: the time left, and then each level's."""
        return np.hstack([self.remaining_s[:, None], self.change_s])

    @classmethod
    def joined(cls, batches: Iterable[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(each).values() for each in batches), strict=True)))

    def __getitem__(self, chosen: Labels) -> "Answers":
        return Answers(self.next[chosen], self.change_s[chosen], self.remaining_s[chosen])
