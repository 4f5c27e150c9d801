"""One JSON-able report from the decodings of held-out cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from inference.decoding.evidence import Decoding
from inference.evaluation.metrics import calibration_error, timeline_scores
from inference.hierarchy import level_classes
from inference.recording import UNLABELLED, LabelPath, Labels

Scores = dict[str, Any]
HEADLINE_SCORES = ("accuracy", "macro_f1", "edit")


@dataclass(frozen=True, eq=False)
class DecodedCase:
    name: str
    truth: Labels
    decoding: Decoding


def score(outcomes: Sequence[DecodedCase], paths: Sequence[LabelPath]) -> Scores:
    """Means over cases for the whole path, the same for each of `levels`, and a row for each of `cases`."""
    cases = [timeline_scores(outcome.truth, outcome.decoding.labels) for outcome in outcomes]
    return {
        **_means(cases),
        "calibration_error": calibration_error(
            np.concatenate([outcome.truth for outcome in outcomes]),
            np.concatenate([outcome.decoding.labels for outcome in outcomes]),
            np.concatenate([outcome.decoding.confidence for outcome in outcomes]),
        ),
        "levels": [_means([_at_level(outcome, classes) for outcome in outcomes]) for classes in level_classes(paths)],
        "cases": [{"name": outcome.name, **row} for outcome, row in zip(outcomes, cases, strict=True)],
    }


def _at_level(outcome: DecodedCase, classes: Labels) -> dict[str, float]:
    truth = np.where(outcome.truth == UNLABELLED, UNLABELLED, classes[outcome.truth])
    return timeline_scores(truth, classes[outcome.decoding.labels])


def _means(rows: Sequence[dict[str, float]]) -> dict[str, float]:
    return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}
