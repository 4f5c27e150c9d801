import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inference.decoding.transitions import learn_transitions
from tests.inference.cases import BLEED, CUT, PATHS, SETUP, SUTURE, WASH

timelines = st.lists(st.integers(-1, len(PATHS) - 1), min_size=1, max_size=30).filter(lambda labels: max(labels) >= 0)


@settings(derandomize=True, deadline=None)
@given(st.lists(timelines.map(np.array), min_size=1, max_size=3), st.floats(0.001, 10))
def test_every_timeline_stays_possible(cases, smoothing):
    chain = learn_transitions(cases, PATHS, smoothing)
    assert min(chain.first.min(), chain.step.min(), chain.last.min()) > 0
    assert chain.step.sum(axis=1).max() <= 1 + 1e-9


def test_each_path_keeps_its_own_duration():
    chain = learn_transitions([np.tile(np.repeat([CUT, WASH], [100, 5]), 200)], PATHS, 0.1)
    assert 1 / (1 - chain.step.diagonal()[[CUT, WASH]]) == pytest.approx([100, 5], rel=0.06)


def test_an_unseen_change_is_likelier_to_stay_within_the_task():
    chain = learn_transitions([np.repeat([SETUP, *[CUT, WASH] * 20, SUTURE], 5)], PATHS, 1.0)
    assert chain.step[BLEED, CUT] > chain.step[BLEED, SETUP]
    assert chain.step[CUT, WASH] > chain.step[CUT, BLEED] > 0


def test_a_gap_is_not_a_change():
    whole = learn_transitions([np.array([CUT, CUT, WASH])], PATHS, 0.1)
    gapped = learn_transitions([np.array([-1, CUT, -1, CUT, -1, WASH])], PATHS, 0.1)
    np.testing.assert_array_equal(gapped.step, whole.step)
