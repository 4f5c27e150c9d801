"""From the scores of single frames to probabilities: a small logistic model, fitted on scores of held-out cases."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import convolve1d
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from inference.recording import UNLABELLED, Floats, Labels

# Each score is averaged over these windows, as (first, last) samples from the one in question.
# A longer one only learns the quirks of the few patients that it is fitted on.
WINDOWS = ((0, 0), (-2, -1), (1, 2), (-8, 8))
# For a model that had no case to hold out. They add up to less than 1, since a network is too sure of a new patient.
CAUTIOUS = np.array([0.2, 0.1, 0.1, 0.1])
# How many samples' worth of evidence it takes to move all types from the cautious weights, and one from the others.
SHARED_STIFFNESS, OWN_STIFFNESS = 100, 300


def cues(sources: Sequence[Floats]) -> Floats:
    """Scores [T, types] from each source to [types, T, C]. The last cue is the constant 1."""
    means = [_window_mean(scores, *window) for scores in sources for window in WINDOWS]
    return np.stack([*means, np.ones_like(sources[0])], axis=-1).swapaxes(0, 1)


def cue_count(sources: int) -> int:
    return sources * len(WINDOWS) + 1


def cautious_weights(log_odds: Floats, sources: int) -> Floats:
    """[types, C], for types with these prior log odds."""
    return np.column_stack([np.tile(CAUTIOUS / sources, (len(log_odds), sources)), log_odds])


def probabilities(weights: Floats, cues: Floats) -> Floats:
    """[types, T]"""
    return np.asarray(expit(np.einsum("ktc,kc->kt", cues, weights)))


def fit_weights(start: Floats, cases: Sequence[tuple[Floats, Labels]]) -> Floats:
    """From each case's cues and presence. The types first move together, so that a rare one borrows from the rest."""
    if not cases:
        return start
    all_cues, presence = (np.concatenate(column, axis=1) for column in zip(*cases, strict=True))
    shared = start + _shift(start, all_cues, presence, SHARED_STIFFNESS)
    alone = zip(shared[:, None], all_cues[:, None], presence[:, None], strict=True)
    return np.asarray(shared + np.array([_shift(*each, OWN_STIFFNESS) for each in alone]))


def _shift(weights: Floats, cues: Floats, presence: Labels, stiffness: float) -> Floats:
    """[C]: the one change to every type's weights that best explains the reviewed samples."""
    reviewed = presence != UNLABELLED
    before, inputs = np.einsum("ktc,kc->kt", cues, weights)[reviewed], cues[reviewed].astype(float)
    signs = 2 * presence[reviewed] - 1

    def loss_and_gradient(shift: Floats) -> tuple[float, Floats]:
        margins = signs * (before + inputs @ shift)
        loss = stiffness * (shift @ shift) / 2 - log_expit(margins).sum()
        return loss, stiffness * shift - (signs * expit(-margins)) @ inputs

    return np.asarray(minimize(loss_and_gradient, np.zeros(weights.shape[1]), jac=True, method="L-BFGS-B").x)


def _window_mean(scores: Floats, first: int, last: int) -> Floats:
    reach = max(-first, last)
    offsets = np.arange(reach, -reach - 1, -1)
    kernel = ((first <= offsets) & (offsets <= last)) / (last - first + 1)
    return np.asarray(convolve1d(scores, kernel, axis=0, mode="nearest"))
