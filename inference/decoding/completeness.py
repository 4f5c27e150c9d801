"""How much of an operation a recording seems to be.

Two things help on a whole operation and mislead on an excerpt: taking the recording's mean for the patient's look,
and expecting it to start and end as operations do. Both are applied in proportion to this number.
"""

from collections.abc import Sequence

import numpy as np

from inference.recording import Labels


def usual_length(timelines: Sequence[Labels]) -> float:
    """The median length of a case, in samples."""
    return float(np.median([len(timeline) for timeline in timelines]))


def completeness(samples: int, usual_length: float) -> float:
    return min(samples / usual_length, 1.0)
