"""Which moment a person should check next."""

import numpy as np

from inference.decoding.evidence import Decoding, Evidence
from inference.recording import UNLABELLED, Labels, runs


def next_check(evidence: Evidence, decoding: Decoding, pinned: Labels | None) -> int | None:
    """The free sample most worth a person's check, or None when all are pinned.

    A dispute is a stretch of free samples over which the same two paths compete. One check in the middle of a dispute
    settles about half of it, whichever way it goes, so this bisects the dispute that holds the most doubt.
    """
    samples, paths = len(evidence), len(evidence.paths)
    free = np.ones(samples, dtype=bool) if pinned is None else pinned == UNLABELLED
    if not free.any():
        return None
    rival = np.where(np.arange(paths) == decoding.labels[:, None], -1, decoding.posterior).argmax(axis=1)
    pairs = np.minimum(decoding.labels, rival) * paths + np.maximum(decoding.labels, rival)
    disputes, starts, ends = runs(np.where(free, pairs, UNLABELLED))
    # The root gives weight to long stretches of slight doubt, where a model's costliest mistakes hide.
    doubt = np.sqrt(np.maximum(1 - decoding.confidence, 1e-12))
    largest = np.argmax(np.add.reduceat(doubt, starts) * (disputes != UNLABELLED))
    running = np.cumsum(doubt[starts[largest] : ends[largest]])
    return int(starts[largest] + np.searchsorted(running, running[-1] / 2))
