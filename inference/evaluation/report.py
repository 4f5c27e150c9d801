"""Held-out results in the depth that a model's page shows: by level and class, with confusions and reliability."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.metrics import auc, roc_curve

from inference.evaluation.metrics import CALIBRATION_BINS, class_scores, confidence_bins, timeline_scores
from inference.evaluation.scoring import DecodedCase
from inference.hierarchy import level_classes
from inference.recording import UNLABELLED, Floats, LabelPath, Labels

# Denser near zero, where a good classifier's curve bends.
FALSE_POSITIVE_RATES = np.linspace(0, 1, 25) ** 3


def report(cases: Sequence[DecodedCase], paths: Sequence[LabelPath]) -> dict[str, Any]:
    """JSON-able. Every score is a [mean, standard deviation] over cases. Curves and counts pool the samples."""
    if not cases:
        return {}
    labelled = [(case.decoding, case.truth != UNLABELLED) for case in cases]
    timelines = [
        (case.truth[kept], case.decoding.predicted[kept]) for case, (_, kept) in zip(cases, labelled, strict=True)
    ]
    truth, predicted = (np.concatenate(column) for column in zip(*timelines, strict=True))
    levels = []
    for depth, classes in enumerate(level_classes(paths)):
        names = {int(index): "".join(path[depth : depth + 1]) for index, path in zip(classes, paths, strict=True)}
        shown = np.union1d(classes[truth], classes[predicted])
        posterior = np.vstack([each.posterior[kept] @ (classes[each.paths, None] == shown) for each, kept in labelled])
        pairs = [(classes[case_truth], classes[case_predicted]) for case_truth, case_predicted in timelines]
        levels.append(_level(pairs, dict(zip(shown.tolist(), posterior.T, strict=True)), names))
    return {
        "whole_path": _spread([timeline_scores(*timeline) for timeline in timelines]),
        "levels": levels,
        "reliability": _reliability(
            np.concatenate([each.confidence[kept] for each, kept in labelled]), truth == predicted
        ),
    }


def _level(cases: list[tuple[Labels, Labels]], posterior: dict[int, Floats], names: dict[int, str]) -> dict[str, Any]:
    truth, predicted = (np.concatenate(column) for column in zip(*cases, strict=True))
    by_case = [class_scores(*case) for case in cases]
    shown = [index for index in names if index in posterior]
    confusion = np.bincount(truth * len(names) + predicted, minlength=len(names) ** 2).reshape(len(names), -1)
    return {
        "scores": _spread([timeline_scores(*case) for case in cases]),
        "classes": [
            {
                "name": names[index],
                "cases": sum(index in case_truth for case_truth, _ in cases),
                "scores": _spread([scores[index] for scores in by_case if index in scores]),
                **_roc(truth == index, posterior[index]),
            }
            for index in shown
        ],
        "confusion": confusion[np.ix_(shown, shown)].tolist(),  # a row for each true class
    }


def _spread(rows: Sequence[dict[str, float]]) -> dict[str, list[float]]:
    columns = {name: [row[name] for row in rows if name in row] for row in rows for name in row}
    return {name: [float(np.mean(values)), float(np.std(values))] for name, values in columns.items()}


def _roc(is_class: Labels, probability: Floats) -> dict[str, Any]:
    if is_class.all() or not is_class.any():
        return {}
    false_rates, true_rates, _ = roc_curve(is_class, probability)
    points = np.column_stack([FALSE_POSITIVE_RATES, np.interp(FALSE_POSITIVE_RATES, false_rates, true_rates)])
    return {"roc": [[0.0, 0.0], *points.round(4).tolist()], "auc": float(auc(false_rates, true_rates))}


def _reliability(confidence: Floats, right: Labels) -> list[dict[str, float]]:
    bins = confidence_bins(confidence)
    return [
        {"confidence": float(confidence[own].mean()), "accuracy": float(right[own].mean()), "share": float(own.mean())}
        for own in (bins == index for index in range(CALIBRATION_BINS))
        if own.any()
    ]
