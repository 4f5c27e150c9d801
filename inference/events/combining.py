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
CUES = len(WINDOWS) + 1
# For a model that had no case to hold out. They add up to less than 1, since a network is too sure of a new patient.
CAUTIOUS = np.array([0.2, 0.1, 0.1, 0.1])
# How many samples' worth of evidence it takes to move all types from the cautious weights, and one from the others.
SHARED_STIFFNESS, OWN_STIFFNESS = 100, 30


def cues(scores: Floats) -> Floats:
    """Frames' scores [T, types] to [types, T, CUES]. The last cue is the constant 1."""
    means = [_window_mean(scores, *window) for window in WINDOWS]
    return np.stack([*means, np.ones_like(scores)], axis=-1).swapaxes(0, 1)


def cautious_weights(log_odds: Floats) -> Floats:
    """[types, CUES], for types with these prior log odds."""
    return np.column_stack([np.tile(CAUTIOUS, (len(log_odds), 1)), log_odds])


def probabilities(weights: Floats, cues: Floats) -> Floats:
    """[types, T]"""
    return np.asarray(expit(_log_odds(weights, cues)))


def fit_weights(start: Floats, cases: Sequence[tuple[Floats, Labels]]) -> Floats:
    """From each case's cues and presence. The types share the weights of the windows, and each has its own constant.

    Weights of its own would follow the few stretches that a rare type has.
    """
    if not cases:
        return start
    all_cues, presence = (np.concatenate(column, axis=1) for column in zip(*cases, strict=True))
    shared = start + _shift(_log_odds(start, all_cues), all_cues, presence, SHARED_STIFFNESS)
    alone = zip(_log_odds(shared, all_cues), all_cues[..., -1:], presence, strict=True)
    shared[:, -1:] += [_shift(*each, OWN_STIFFNESS) for each in alone]
    return np.asarray(shared)


def _log_odds(weights: Floats, cues: Floats) -> Floats:
    return np.asarray(np.einsum("ktc,kc->kt", cues, weights))


def _shift(log_odds: Floats, cues: Floats, presence: Labels, stiffness: float) -> Floats:
    """The change to these cues' weights that best explains the reviewed samples."""
    reviewed = presence != UNLABELLED
    before, inputs = log_odds[reviewed], cues[reviewed].astype(float)
    signs = 2 * presence[reviewed] - 1

    def loss_and_gradient(shift: Floats) -> tuple[float, Floats]:
        margins = signs * (before + inputs @ shift)
        loss = stiffness * (shift @ shift) / 2 - log_expit(margins).sum()
        return loss, stiffness * shift - (signs * expit(-margins)) @ inputs

    return np.asarray(minimize(loss_and_gradient, np.zeros(cues.shape[-1]), jac=True, method="L-BFGS-B").x)


def _window_mean(scores: Floats, first: int, last: int) -> Floats:
    reach = max(-first, last)
    offsets = np.arange(reach, -reach - 1, -1)
    kernel = ((first <= offsets) & (offsets <= last)) / (last - first + 1)
    return np.asarray(convolve1d(scores, kernel, axis=0, mode="nearest"))
