from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from inference.folds import split
from inference.forecast import scoring
from inference.forecast.baselines import transition_table
from inference.forecast.schedule import Schedule
from inference.forecast.scoring import Scoreboard, class_scores
from tests.inference.forecast.toys import TREE, recording, routine


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(1, 9)), min_size=1))
def test_class_scores_agree_with_scikit_learn(rows):
    truth, guesses, weights = np.array(rows).T
    macro = {"average": "macro", "sample_weight": weights, "zero_division": 0}
    expected = {
        name: getattr(metrics, f"{name}_score")(truth, guesses, **macro)
        for name in ("precision", "recall", "f1", "jaccard")
    }
    expected["accuracy"] = metrics.accuracy_score(truth, guesses, sample_weight=weights)
    assert class_scores(truth, guesses, weights) == pytest.approx(expected)


def test_scores_are_pooled_over_seconds_whose_future_is_labelled():
    board, random = Scoreboard(TREE, Schedule((5,), (1,))), np.random.default_rng(0)
    truths, forecasts = [], []
    for seconds in (100, 400):
        case, moments = recording(routine(seconds, seconds)), np.arange(seconds)
        forecast = random.dirichlet(np.ones(6), (seconds, 1))
        board.add(case, moments, {"guess": forecast}, [recording(routine(1))])
        truths += list(case.labels[5:])
        forecasts += list(forecast[:-5, 0])

    row = board.scores("guess")["horizons"]["5"]
    assert row["seconds"] == 490
    assert row["log_loss"] == pytest.approx(metrics.log_loss(truths, forecasts, labels=range(6)))
    assert row["top3"] == pytest.approx(metrics.top_k_accuracy_score(truths, forecasts, k=3, labels=range(6)))
    unchanged = row["nothing_changes"]
    assert unchanged["balanced"]["joint"]["accuracy"] == pytest.approx(0.5)
    assert unchanged["all_seconds"]["levels"][0]["accuracy"] > unchanged["accuracy"]


def test_the_table_is_counted_once_for_each_fold_and_not_for_each_case(monkeypatch):
    monkeypatch.setattr(scoring, "transition_table", counting := Mock(wraps=transition_table))
    board, cases = Scoreboard(TREE, Schedule()), [recording(routine(seed, 100)) for seed in range(4)]
    for training, held_out in split(cases, 2):
        for case in held_out:
            board.add(case, np.arange(100), {}, training)
    assert counting.call_count == 2


def test_the_transition_table_counts_and_rules_nothing_out():
    table = transition_table([np.tile([0, 0, 1, 1], 1000)], 3, [1, 2])
    assert table[0] == pytest.approx(np.array([[0.5, 0.5, 0], [0, 1, 0]]), abs=0.01)
    assert table.min() > 0
    assert table.sum(axis=-1) == pytest.approx(1)
