"""Changes that the forecaster did not see coming."""

import numpy as np

from inference.recording import Floats, Labels

# Any change is unlikely in a given second, so this is the chance of the new label given that there was one.
IMPROBABLE = 0.005


def surprises(old: Labels, new: Labels, nearest: Floats) -> dict[int, float]:
    """Which of some changes were improbable, and their chances. `nearest` [N, K] has the forecast just before each."""
    others = nearest * (np.arange(nearest.shape[1]) != old[:, None])
    chances = others[np.arange(len(new)), new] / others.sum(axis=1)
    return {change: chance for change, chance in enumerate(chances.tolist()) if chance < IMPROBABLE}
