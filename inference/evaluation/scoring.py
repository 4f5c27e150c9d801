"""One JSON-able report from the decodings of held-out cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from inference.decoding.evidence import Decoding
from inference.evaluation.metrics import calibration_error, timeline_scores
from inference.hierarchy import level_classes, relabelled
from inference.recording import LabelPath, Labels

Scores = dict[str, Any]
HEADLINE_SCORES = ("accuracy", "macro_f1", "edit")


@dataclass(frozen=True, eq=False)
class DecodedCase:
    name: str
    truth: Labels
    decoding: Decoding
    causal: Decoding | None = None  # see `decode_causally`


def score(cases: Sequence[DecodedCase], paths: Sequence[LabelPath]) -> Scores:
    """Means over cases for the whole path, the same for each of `levels`, and a row for each of `cases`."""
    rows = [timeline_scores(case.truth, case.decoding.predicted) for case in cases]
    return {
        **_means(rows),
        "calibration_error": calibration_error(
            np.concatenate([case.truth for case in cases]),
            np.concatenate([case.decoding.predicted for case in cases]),
            np.concatenate([case.decoding.confidence for case in cases]),
        ),
        "levels": [_means([_at_level(case, classes) for case in cases]) for classes in level_classes(paths)],
        "cases": [{"name": case.name, **row} for case, row in zip(cases, rows, strict=True)],
    }


def _at_level(case: DecodedCase, classes: Labels) -> dict[str, float]:
    truth = relabelled(case.truth, classes)
    return timeline_scores(truth, classes[case.decoding.predicted])


def _means(rows: Sequence[dict[str, float]]) -> dict[str, float]:
    return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}
