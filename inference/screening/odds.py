"""What the log odds that a frame is outside mean. docs/benchmarks.md says how these limits were set."""

import numpy as np
from numpy.typing import NDArray

from inference.recording import Floats

CLEARLY_INSIDE = -5.8  # under this, one look is enough
DOUBTFUL = -4.7  # over this, a frame is hidden if it adjoins one that is outside
OUTSIDE = -3.7  # under zero, since a blurred drape is little like any description
PLAINLY_OUTSIDE = 0.0
GREY_ALLOWANCE = 1.5  # without colour, the model takes tissue to be this much more like cloth


def is_plain(odds: Floats) -> NDArray[np.bool_]:
    """Such an answer also holds for the frames that look like this one."""
    return (odds < DOUBTFUL) | (odds > PLAINLY_OUTSIDE)


def confidence(odds: float) -> float:
    """A half at the limit for outside. It ranks stretches, and is not a calibrated probability."""
    return float(1 / (1 + np.exp(OUTSIDE - odds)))
