"""How well the scene as a whole fits each type: a linear model on the encoder's features."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from inference.events.cases import ABSENT, PRESENT, EventCase
from inference.recording import Floats

MAX_SAMPLES = 2_000  # of a type's presence, and of its absence
FREEDOM = 10.0  # the inverse of the penalty on the weights, however many samples there are


def fit_scene(cases: Sequence[EventCase]) -> Floats:
    """[D + 1, types], of which the last row is the bias. A type that cannot be learned from these cases has zeros."""
    features, presence = np.vstack([case.features for case in cases]), np.hstack([case.presence for case in cases])
    some = features[_thinned(np.ones(len(features), dtype=bool))].astype(np.float32)
    mean, spread = some.mean(axis=0), some.std(axis=0)
    spread += 0.01 * spread.mean() + 1e-6  # a feature that hardly varies is not blown up
    weights = np.zeros((features.shape[1] + 1, len(presence)), dtype=np.float32)
    for column, row in zip(weights.T, presence, strict=True):
        present, absent = _thinned(row == PRESENT), _thinned(row == ABSENT)
        if len(present) and len(absent):
            samples = np.concatenate([present, absent])
            model = LogisticRegression(C=FREEDOM / len(samples), class_weight="balanced", max_iter=1000)
            model.fit((features[samples] - mean) / spread, row[samples])
            column[:-1] = model.coef_[0] / spread
            column[-1] = model.intercept_[0] - mean @ column[:-1]
    return weights


def scene_scores(weights: Floats, features: Floats) -> Floats:
    """[T, types]: the log of the likelihood ratio."""
    return np.asarray(features.astype(np.float32) @ weights[:-1] + weights[-1])


def _thinned(mask: NDArray[np.bool_]) -> NDArray[np.intp]:
    samples = np.flatnonzero(mask)
    return samples[:: len(samples) // MAX_SAMPLES + 1]
