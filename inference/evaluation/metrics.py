"""Scores for one predicted timeline, from 0 to 1. Samples whose truth is unlabelled are left out."""

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import accuracy_score, f1_score, jaccard_score, recall_score

from inference.recording import UNLABELLED, Floats, Labels, runs

OVERLAPS = (10, 25, 50)
CALIBRATION_BINS = 10


def timeline_scores(truth: Labels, predicted: Labels) -> dict[str, float]:
    return {
        "accuracy": accuracy(truth, predicted),
        "macro_f1": macro_f1(truth, predicted),
        "jaccard": jaccard(truth, predicted),
        "edit": edit_score(truth, predicted),
        **{f"f1_at_{percent}": segment_f1(truth, predicted, percent / 100) for percent in OVERLAPS},
    }


def accuracy(truth: Labels, predicted: Labels) -> float:
    return float(accuracy_score(*_labelled(truth, predicted)))


def macro_f1(truth: Labels, predicted: Labels) -> float:
    """The mean over the classes that are in the truth or in the prediction."""
    return float(f1_score(*_labelled(truth, predicted), average="macro"))


def jaccard(truth: Labels, predicted: Labels) -> float:
    """Intersection over union, averaged over the same classes as `macro_f1`."""
    return float(jaccard_score(*_labelled(truth, predicted), average="macro"))


def edit_score(truth: Labels, predicted: Labels) -> float:
    """One minus the Levenshtein distance between the two orders of segments, over the longer one's length."""
    true_order, predicted_order = (runs(labels)[0] for labels in _labelled(truth, predicted))
    columns = np.arange(len(predicted_order) + 1)
    distances = columns
    for label in true_order:
        without_insertions = distances + 1
        without_insertions[1:] = np.minimum(without_insertions[1:], distances[:-1] + (predicted_order != label))
        distances = np.minimum.accumulate(without_insertions - columns) + columns
    return float(1 - distances[-1] / max(len(true_order), len(predicted_order)))


def segment_f1(truth: Labels, predicted: Labels, overlap: float) -> float:
    """F1 over segments, where a true one is found if it is a prediction's best match, with IoU >= `overlap`."""
    found, mentioned = _segment_counts(truth, predicted, overlap)
    return float(2 * found.sum() / mentioned.sum())


def class_scores(truth: Labels, predicted: Labels) -> dict[int, dict[str, float]]:
    """The same scores for each class that occurs. Its accuracy is its recall, which needs it to be in the truth."""
    truth, predicted = _labelled(truth, predicted)
    segments = {percent: _segment_counts(truth, predicted, percent / 100) for percent in OVERLAPS}
    orders = runs(truth)[0], runs(predicted)[0]
    recalls = recall_score(truth, predicted, average=None, zero_division=0)
    f1s, jaccards = (score(truth, predicted, average=None) for score in (f1_score, jaccard_score))
    scores = {}
    for label, recall, f1, overlap in zip(np.union1d(truth, predicted), recalls, f1s, jaccards, strict=True):
        fewer, more = sorted(int((order == label).sum()) for order in orders)
        scores[int(label)] = {
            **({"accuracy": float(recall)} if label in truth else {}),
            "macro_f1": float(f1),
            "jaccard": float(overlap),
            "edit": fewer / more,  # what Levenshtein distance comes to when all segments have one label
            **{f"f1_at_{percent}": float(2 * hits[label] / all_[label]) for percent, (hits, all_) in segments.items()},
        }
    return scores


def calibration_error(truth: Labels, predicted: Labels, confidence: Floats) -> float:
    """The gap between confidence and accuracy, averaged over equal-width bins of confidence by their size."""
    labelled = truth != UNLABELLED
    gaps = np.bincount(confidence_bins(confidence[labelled]), weights=(confidence - (truth == predicted))[labelled])
    return float(np.abs(gaps).sum() / labelled.sum())


def confidence_bins(confidence: Floats) -> Labels:
    return np.asarray(np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1), dtype=int)


def _segment_counts(truth: Labels, predicted: Labels, overlap: float) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """By class: the true segments that were found, and the segments in the two together."""
    truth, predicted = _labelled(truth, predicted)
    labels, starts, ends = runs(truth)
    guesses = list(zip(*runs(predicted), strict=True))
    found = set()
    for label, start, end in guesses:
        shared = np.minimum(end, ends) - np.maximum(start, starts)
        iou = (labels == label) * shared / (np.maximum(end, ends) - np.minimum(start, starts))
        if iou.max() >= overlap:
            found.add(iou.argmax())
    mentioned = np.bincount(np.concatenate([labels, runs(predicted)[0]]))
    return np.bincount(labels[list(found)], minlength=len(mentioned)), mentioned


def _labelled(truth: Labels, predicted: Labels) -> tuple[Labels, Labels]:
    labelled = truth != UNLABELLED
    return truth[labelled], predicted[labelled]
