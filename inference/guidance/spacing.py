import numpy as np

from inference.recording import Floats, Labels


def spread_by(weights: Floats, count: int) -> Labels:
    """At most `count` places, in order, that share the weight equally. None has a weight of 0."""
    if len(possible := np.flatnonzero(weights)) <= count:
        return possible
    running = np.cumsum(weights, dtype=np.float64)
    return np.unique(np.searchsorted(running, (np.arange(count) + 0.5) / count * running[-1]))
