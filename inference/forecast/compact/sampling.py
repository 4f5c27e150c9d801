"""Choosing moments to learn from, so that the rare seconds before a change are not missed."""

from collections.abc import Sequence

import numpy as np

from inference.forecast.outcomes import last_moments
from inference.recording import UNLABELLED, Floats, Labels


def sample_moments(timelines: Sequence[Labels], count: int, seed: int) -> list[tuple[Labels, Floats]]:
    """Moments of each case, and how many seconds each stands for. Up to a third are just before a change."""
    lasts = [last_moments(labels) for labels in timelines]
    seconds, changes = sum(np.count_nonzero(labels != UNLABELLED) for labels in timelines), sum(map(len, lasts))
    random = np.random.default_rng(seed)
    sampled: list[tuple[Labels, Floats]] = []
    for labels, last in zip(timelines, lasts, strict=True):
        chance = (labels != UNLABELLED) * min(1, (count - min(changes, count / 3)) / seconds)
        chance[last] = np.maximum(chance[last], min(1, count / 3 / changes))
        moments = np.flatnonzero(np.diff(np.floor(random.random() + chance.cumsum()), prepend=0))  # evenly spread
        sampled.append((moments, 1 / chance[moments]))
    return sampled
