"""How well each event type was found, in the samples that somebody reviewed for it."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np
from sklearn.metrics import average_precision_score

from inference.events.cases import PRESENT
from inference.events.ranges import shown
from inference.recording import UNLABELLED, Floats, Labels

# A case's presence, and the probabilities from a detector that did not learn from it. Both are [types, T].
HeldOut = tuple[Labels, Floats]


class TypeScores(TypedDict):
    """The cases' samples are pooled, since a rare type is missing from many. What cannot be measured is None."""

    name: str
    cases: int  # that were scored
    average_precision: float | None
    prevalence: float | None  # which is the average precision of guessing
    # These three are of the samples in the ranges that a pre-label would show.
    recall: float | None
    precision: float | None
    confidence: float | None


def score_types(names: Sequence[str], cases: Sequence[HeldOut]) -> list[TypeScores]:
    return [
        _score(name, [(presence[row], found[row]) for presence, found in cases if (presence[row] != UNLABELLED).any()])
        for row, name in enumerate(names)
    ]


def _score(name: str, cases: Sequence[tuple[Labels, Floats]]) -> TypeScores:
    columns = [np.stack([own == PRESENT, shown(found), found])[:, own != UNLABELLED] for own, found in cases]
    present, marked, probability = np.hstack([np.empty((3, 0)), *columns])
    is_mixed = 0 < present.sum() < len(present)
    return TypeScores(
        name=name,
        cases=len(cases),
        average_precision=float(average_precision_score(present, probability)) if is_mixed else None,
        prevalence=_mean(present),
        recall=_mean(marked[present > 0]),
        precision=_mean(present[marked > 0]),
        confidence=_mean(probability[marked > 0]),
    )


def _mean(values: Floats) -> float | None:
    return float(values.mean()) if len(values) else None
