"""Forecasts from a label that may be wrong."""

from types import SimpleNamespace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from inference.forecast.answers import Answers
from inference.forecast.hedging import hedged, hedged_answers

MOMENTS, HORIZONS, LABELS = 5, 2, 4


def times_left(random, count):
    return Answers(np.zeros(0), np.zeros(0), np.sort(random.uniform(0, 3000, (count, 3))))


@given(st.integers(0, 1000))
def test_a_certain_label_changes_nothing_and_a_wrong_one_gives_way_to_the_tables(seed):
    random = np.random.default_rng(seed)
    forecast, table = (random.dirichlet(np.ones(LABELS), (count, HORIZONS)) for count in (MOMENTS, LABELS))
    model, answers = SimpleNamespace(table=table, usual=times_left(random, LABELS)), times_left(random, MOMENTS)
    states = random.integers(LABELS, size=MOMENTS)
    others = (states + 1) % LABELS

    def both(belief):
        return hedged(model, forecast, states, belief), hedged_answers(model, answers, states, belief).remaining_s

    for truth, wanted in (
        (states, (forecast, answers.remaining_s)),
        (others, (table[others], model.usual.remaining_s[others])),
    ):
        for found, expected in zip(both(np.eye(LABELS)[truth]), wanted, strict=True):
            np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-6)
    chances, remaining_s = both(random.dirichlet(np.ones(LABELS), MOMENTS))
    np.testing.assert_allclose(chances.sum(axis=-1), 1, rtol=1e-5)
    assert (np.diff(remaining_s, prepend=0) >= 0).all()
