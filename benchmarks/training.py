"""The default model's quality on real video, with each case held out in turn."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.corpus import load_recordings
from benchmarks.figures import Figure
from inference.decoding.evidence import decode
from inference.evaluation.scoring import DecodedCase, Scores, score
from inference.features.spec import FeatureSpec
from inference.recording import LabelPath, Recording
from inference.training.cross_validation import cross_validate
from inference.training.recipe import Recipe

SEEDS = range(3)
FEW_CASES: dict[int, dict[str, float | None]] = {
    1: {"accuracy": 0.72, "calibration_error": 0.10},
    2: {"accuracy": 0.80, "calibration_error": None},
}
# What the first release scored.
HANDWASH: dict[str, float | None] = {"accuracy": 0.828, "macro_f1": 0.785, "edit": 0.792, "f1_at_50": 0.800}


def run(data: Path) -> list[Figure]:
    cholec80 = load_recordings(data / "cholec80")
    phases = _held_out(*cholec80)
    figures = _figures(
        "cholec80", phases, {"accuracy": 0.91, "macro_f1": 0.86, "edit": 0.93, "calibration_error": None}
    )
    for count, targets in FEW_CASES.items():
        figures += _figures(f"cholec80 from {count}", [_from_few(count, seed, *cholec80) for seed in SEEDS], targets)

    both = _held_out(*load_recordings(data / "cholec80-instruments"))
    figures += _figures("Instruments, whole label", both, {"accuracy": 0.80, "calibration_error": 0.06})
    upper, lower = ([scores["levels"][level] for scores in both] for level in (0, 1))
    figures += _figures("Instruments, instrument", lower, {"accuracy": 0.88, "macro_f1": 0.75, "f1_at_50": 0.55})
    figures += _figures("Instruments, phase", upper, {"accuracy": _mean(phases, "accuracy") - 0.01})
    return figures + _figures("handwash", _held_out(*load_recordings(data / "handwash")), HANDWASH)


def _held_out(cases: Sequence[Recording], paths: Sequence[LabelPath], spec: FeatureSpec) -> list[Scores]:
    return [cross_validate(cases, paths, spec, recipe=Recipe(seed=seed)) for seed in SEEDS]


def _from_few(count: int, seed: int, cases: list[Recording], paths: Sequence[LabelPath], spec: FeatureSpec) -> Scores:
    """Each case in turn, with those that follow it, trains a model that is scored on all the others."""
    decoded = []
    for first in range(len(cases)):
        turn = cases[first:] + cases[:first]
        model = Recipe(seed=seed).train(turn[:count], paths, spec)
        decoded += [DecodedCase(case.name, case.labels, decode(model.predict(case.features))) for case in turn[count:]]
    return score(decoded, paths)


def _figures(title: str, by_seed: Sequence[Scores], targets: dict[str, float | None]) -> list[Figure]:
    return [
        Figure(f"{title}: {name}", _mean(by_seed, name), target, higher_is_better=name != "calibration_error")
        for name, target in targets.items()
    ]


def _mean(by_seed: Sequence[Scores], name: str) -> float:
    return float(np.mean([scores[name] for scores in by_seed]))
