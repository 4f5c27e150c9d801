from functools import cache
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inference.evaluation import metrics

seeded = settings(derandomize=True, deadline=None)
timeline_pairs = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4)), min_size=1, max_size=25).map(
    lambda pairs: np.array(pairs).T
)


@cache
def levenshtein(a, b):
    if not (a and b):
        return len(a) + len(b)
    return min(levenshtein(a[1:], b) + 1, levenshtein(a, b[1:]) + 1, levenshtein(a[1:], b[1:]) + (a[0] != b[0]))


def test_a_class_that_is_only_predicted_has_no_recall_but_lowers_the_means():
    truth, predicted = np.array([0, 0, 2, 2]), np.array([0, 5, 2, 2])
    scores = metrics.class_scores(truth, predicted)
    assert {label: row.get("accuracy") for label, row in scores.items()} == {0: 0.5, 2: 1, 5: None}
    assert [row["jaccard"] for row in scores.values()] == [0.5, 1, 0]
    assert metrics.macro_f1(truth, predicted) == pytest.approx((2 / 3 + 1 + 0) / 3)


@seeded
@given(timeline_pairs)
def test_edit_score_agrees_with_the_definition(pair):
    a, b = (tuple(label for label, _ in groupby(labels.tolist())) for labels in pair)
    assert metrics.edit_score(*pair) == pytest.approx(1 - levenshtein(a, b) / max(len(a), len(b)))


@seeded
@given(timeline_pairs, st.integers(0, 25))
def test_unlabelled_samples_change_no_score(pair, position):
    position = min(position, pair.shape[1])
    with_gap = np.insert(pair, position, [-1, 2], axis=1)
    assert metrics.timeline_scores(*with_gap) == metrics.timeline_scores(*pair)


def test_a_true_segment_is_found_once_and_only_with_enough_overlap():
    truth = np.repeat([0, 1], [10, 10])
    predicted = np.repeat([0, 2, 0, 1], [4, 2, 4, 10])
    assert metrics.segment_f1(truth, predicted, 0.25) == pytest.approx(2 * 2 / 6)
    assert metrics.segment_f1(truth, predicted, 0.5) == pytest.approx(2 * 1 / 6)


def test_calibration_errors_in_opposite_directions_do_not_cancel():
    truth = np.array([0, 0, 0, 0, -1])
    predicted = np.array([0, 1, 0, 0, 1])
    assert metrics.calibration_error(truth, predicted, np.array([1, 1, 0.5, 0.5, 1])) == pytest.approx(0.5)
