"""How the samples of one case look beside each other."""

import numpy as np

from inference.recording import Floats, Labels

DIMENSIONS = 64
MOST_FITTED = 2000
# Two samples are alike by 1/e when the cosine between them is this much below 1.
LIKENESS_RANGE = 0.25
CHANGE_WINDOW = 8  # samples on each side
CHANGE_SHARE = 0.5  # of the peaks of change, this share is proposed


def looks_of(features: Floats) -> Floats:
    """[T, at most DIMENSIONS] unit vectors, without what the whole case has in common.

    The main components are half whitened, or else the camera's position would drown the instruments.
    """
    fitted = features[:: -(-len(features) // MOST_FITTED)].astype(np.float32)
    centred = fitted - (mean := fitted.mean(axis=0))
    variances, axes = np.linalg.eigh(centred.T @ centred)
    projection = axes[:, -DIMENSIONS:] / np.maximum(variances[-DIMENSIONS:], 1e-6 * variances[-1] + 1e-12) ** 0.25
    projected = (features - mean) @ projection
    return np.asarray(projected / np.linalg.norm(projected, axis=1, keepdims=True).clip(min=1e-9), dtype=np.float32)


def likeness(some: Floats, others: Floats) -> Floats:
    """[some, others], from about 0 to 1."""
    return np.asarray(np.exp((some @ others.T - 1) / LIKENESS_RANGE))


def picture_changes(looks: Floats) -> Labels:
    """The samples at which what follows looks most unlike what went before."""
    if len(looks) <= 2 * (width := CHANGE_WINDOW):
        return np.zeros(0, dtype=int)
    running = np.cumsum(np.pad(looks, ((1, 0), (0, 0))), axis=0, dtype=np.float64)
    change = np.linalg.norm(running[2 * width :] - 2 * running[width:-width] + running[: -2 * width], axis=1)
    around = np.lib.stride_tricks.sliding_window_view(np.pad(change, width), 2 * width + 1)
    peaks = np.flatnonzero((around.argmax(axis=1) == width) & (change > 1e-3))
    return np.sort(peaks[np.argsort(-change[peaks])[: int(np.ceil(CHANGE_SHARE * len(peaks)))]]) + width
