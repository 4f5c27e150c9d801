"""How fast guided checks bring a held-out pre-label to the truth, and how long a person waits for each."""

import time
from pathlib import Path

import numpy as np

from benchmarks.corpus import labelled_timelines, load_recordings
from benchmarks.figures import Figure
from inference.decoding.evidence import Evidence, decode
from inference.decoding.guidance import next_check
from inference.decoding.transitions import learn_transitions
from inference.evaluation.metrics import accuracy
from inference.recording import UNLABELLED, Labels
from inference.training.cross_validation import held_out_models

CHECKS = 10
LONG_CASE_SAMPLES = 4 * 3600


def run(data: Path) -> list[Figure]:
    recordings, paths, spec = load_recordings(data / "cholec80")
    curves = [
        _accuracy_by_check(model.predict(case.features), case.labels)
        for case, model in held_out_models(recordings, paths, spec)
    ]
    figures = [
        Figure(f"Cholec80 accuracy after {checks} guided checks", value, 0.95 if checks == CHECKS else None, True)
        for checks, value in enumerate(np.mean(curves, axis=0).tolist())
    ]
    return [*figures, _wait(data / "temset")]


def _accuracy_by_check(evidence: Evidence, truth: Labels) -> list[float]:
    """A scripted corrector looks where it is sent, and pins that one sample to its true label."""
    pinned = np.full(len(truth), UNLABELLED)
    curve = []
    for _ in range(CHECKS + 1):
        decoding = decode(evidence, pinned)
        curve.append(accuracy(truth, decoding.labels))
        if (sample := next_check(evidence, decoding, pinned)) is not None:
            pinned[sample] = truth[sample]
    return curve


def _wait(folder: Path) -> Figure:
    truths, paths = labelled_timelines(folder)
    truth = np.resize(np.concatenate(truths), LONG_CASE_SAMPLES)
    scores = np.random.default_rng(0).normal(3.0 * (truth[:, None] == np.arange(len(paths))))
    evidence = Evidence(scores, learn_transitions(truths, paths, smoothing=1.0), temperature=1.4)
    pinned = np.where(np.arange(len(truth)) % 100, UNLABELLED, truth)
    seconds = []
    for _ in range(5):
        started = time.perf_counter()
        next_check(evidence, decode(evidence, pinned), pinned)
        seconds.append(time.perf_counter() - started)
    name = f"Seconds to decode 4 hours with {len(paths)} paths and choose the next check"
    return Figure(name, float(np.median(seconds)), 1)
