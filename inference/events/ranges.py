"""From a type's probability at each sample to the ranges that a person will correct."""

import numpy as np
from numpy.typing import NDArray

from inference.decoding.evidence import UNFAMILIAR_TRUST
from inference.decoding.markov import viterbi
from inference.recording import Floats

# In samples expected to be right. A range, or a gap in one, has to gain twice this to be worth correcting.
CHANGE_COST = 0.25


def shown(probability: Floats) -> NDArray[np.bool_]:
    """[T]: the ranges with the most samples expected to be right, less a small cost for each end."""
    return viterbi(np.column_stack([1 - probability, probability]), CHANGE_COST * (1 - np.eye(2))).astype(bool)


def doubted(probability: Floats) -> Floats:
    """For an unfamiliar recording, most of whose confidence is spread evenly over present and absent."""
    return UNFAMILIAR_TRUST * probability + (1 - UNFAMILIAR_TRUST) / 2
