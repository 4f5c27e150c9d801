"""How fast guided checks bring a held-out pre-label to the truth, and how long a person waits for each."""

import time
from pathlib import Path

import numpy as np

from benchmarks.corpus import labelled_timelines, load_recordings
from benchmarks.figures import Figure
from benchmarks.made_up_evidence import noisy_evidence
from inference.decoding.evidence import Evidence, decode
from inference.decoding.guidance import next_check
from inference.evaluation.metrics import accuracy
from inference.recording import UNLABELLED, LabelPath, Labels
from inference.training.cross_validation import held_out_models

CHECKS = 10
MOST_LABELS = 2000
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
    truths, temset = labelled_timelines(data / "temset")
    most: list[LabelPath] = [(f"Label {number}",) for number in range(MOST_LABELS)]
    return [*figures, _wait(np.concatenate(truths), temset), _wait(np.arange(MOST_LABELS).repeat(7), most)]


def _accuracy_by_check(evidence: Evidence, truth: Labels) -> list[float]:
    """A scripted corrector looks where it is sent, and pins that one sample to its true label."""
    pinned = np.full(len(truth), UNLABELLED)
    curve = []
    for _ in range(CHECKS + 1):
        decoding = decode(evidence, pinned)
        curve.append(accuracy(truth, decoding.predicted))
        if (sample := next_check(evidence, decoding, pinned)) is not None:
            pinned[sample] = evidence.paths.tolist().index(truth[sample])
    return curve


def _wait(labels: Labels, paths: list[LabelPath]) -> Figure:
    evidence = noisy_evidence(np.resize(labels, LONG_CASE_SAMPLES), paths)
    pinned = np.where(np.arange(LONG_CASE_SAMPLES) % 100, UNLABELLED, decode(evidence).labels)
    seconds = []
    for _ in range(5):
        started = time.perf_counter()
        next_check(evidence, decode(evidence, pinned), pinned)
        seconds.append(time.perf_counter() - started)
    name = f"Seconds to decode 4 hours with {len(paths)} paths and choose the next check"
    return Figure(name, float(np.median(seconds)), 1)
