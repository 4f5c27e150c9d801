"""What a frame's features say about the labels to come."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from inference.forecast.tree import Tree
from inference.recording import UNLABELLED, Floats, Recording

LOOK_AHEAD_SECONDS = (6, 60)
GLANCE_SECONDS = 10
FRAME_CUES = 2 * len(LOOK_AHEAD_SECONDS)
# Neighbouring frames are near copies, so the ridge penalty is a multiple of the features' own energy.
SHRINKAGE = 10.0
FOLDS = 5
ROWS_IN_CACHE = 128


@dataclass(frozen=True, eq=False)
class Earlier:
    """All that is needed of the features of a case's first seconds. They must end a glance before any moment."""

    seconds: int
    total: Floats  # [D]
    seen: int  # how many of them had a frame


def has_frames(recording: Recording) -> bool:
    return bool(recording.features.any())


def fit_readouts(recordings: Sequence[Recording], tree: Tree) -> tuple[Floats, list[Floats]]:
    """A linear map from a frame to each node's share of the next few seconds, and of the next minute.

    Also returns, for each recording, a map that never saw it. The agents learn from those, and so trust frames only
    as far as they deserve in a new case.
    """
    width, outputs = recordings[0].features.shape[1], len(LOOK_AHEAD_SECONDS) * len(tree.nodes)
    grams, products = np.zeros((FOLDS, width, width)), np.zeros((FOLDS, width, outputs))
    counts = np.zeros(FOLDS)
    for number, recording in enumerate(recordings):
        seen = recording.features.any(axis=1)
        if not (labelled := (recording.labels != UNLABELLED) & seen).any():
            continue
        inputs = _centred(recording.features, seen)[labelled]
        counts[number % FOLDS] += len(inputs)
        active = tree.runs_through[recording.labels] * (recording.labels != UNLABELLED)[:, None]
        coming = np.hstack([_trailing_mean(active[::-1], ahead)[::-1] for ahead in LOOK_AHEAD_SECONDS])[labelled]
        grams[number % FOLDS] += inputs.T @ inputs
        products[number % FOLDS] += inputs.T @ (coming - coming.mean(axis=0))

    def solve(without: int | None) -> Floats:
        gram, product, count = (part[np.arange(FOLDS) != without].sum(axis=0) for part in (grams, products, counts))
        readout = np.linalg.solve(gram + (SHRINKAGE * np.trace(gram) / width + 1e-6) * np.eye(width), product)
        # However much it was shrunk, each look-ahead's scores have a length of one on each level, as labels do.
        energy = (readout * (gram @ readout)).sum(axis=0).reshape(len(LOOK_AHEAD_SECONDS), -1).sum(axis=1)
        scale = np.sqrt(tree.depth * count / (energy + 1e-6)).repeat(len(tree.nodes))
        return np.asarray(readout * scale, np.float32)

    unseen = [solve(fold) for fold in range(min(FOLDS, len(recordings)))]
    return solve(None), [unseen[number % FOLDS] for number in range(len(recordings))]


def frame_cues(features: Floats, readout: Floats, earlier: Earlier | None = None) -> Floats:
    """[T, M, FRAME_CUES]: how much the frame, and the last few together, look like each node."""
    total, count = (earlier.total @ readout, earlier.seen) if earlier else (0, 0)
    scores = _centred(features @ readout, features.any(axis=1), total, count)
    both = np.hstack([scores, _trailing_mean(scores, GLANCE_SECONDS)])
    return both.reshape(len(features), FRAME_CUES, -1).swapaxes(1, 2)


def _centred(rows: Floats, seen: ArrayLike, earlier_total: Floats | int = 0, earlier_count: int = 0) -> Floats:
    """Removes the patient's look. It is the mean so far, because the mean of the case would hold its future."""
    counts = earlier_count + np.cumsum(seen, dtype=np.float32)
    so_far = (earlier_total + _running_sums(rows, np.float32)) / counts.clip(min=1)[:, None]
    centred: Floats = (rows - so_far) * np.expand_dims(seen, 1)
    return centred


def _trailing_mean(rows: Floats, length: int) -> Floats:
    sums = _running_sums(rows, np.float64)
    sums[length:] = sums[length:] - sums[:-length]
    return (sums / np.minimum(np.arange(1, len(rows) + 1), length)[:, None]).astype(np.float32)


def _running_sums(rows: Floats, dtype: type[np.floating]) -> Floats:
    """NumPy sums one column at a time, which is slow unless the rows stay in the processor's cache."""
    sums = np.array(rows, dtype)
    for first in range(0, len(sums), ROWS_IN_CACHE):
        block = sums[first : first + ROWS_IN_CACHE + 1]  # its last row carries over to the next
        np.cumsum(block, axis=0, out=block)
    return sums
