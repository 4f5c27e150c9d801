"""The paper's last step: a heuristic that corrects sporadic predictions."""

import numpy as np

from inference.recording import Floats, runs

SPORADIC_SAMPLES = 5


def corrected(scores: Floats) -> Floats:
    """A short run between two runs that agree with each other takes the mean of the samples on either side."""
    scores = scores.copy()
    labels, starts, ends = runs(scores.argmax(axis=1))
    labels = labels.copy()
    for run in np.flatnonzero(ends - starts <= SPORADIC_SAMPLES):
        if 0 < run < len(labels) - 1 and labels[run - 1] == labels[run + 1]:
            scores[starts[run] : ends[run]] = (scores[starts[run] - 1] + scores[ends[run]]) / 2
            labels[run] = labels[run - 1]
    return scores
