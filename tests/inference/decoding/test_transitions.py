import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.decoding.transitions import LevelCounts

PARENTS = np.array([0, 1, 1, 1, 2, 2])
NODES = np.arange(len(PARENTS))
timelines = st.lists(st.integers(-1, len(NODES) - 1), min_size=1, max_size=30).filter(lambda labels: max(labels) >= 0)


def learned(cases, smoothing, parents=PARENTS):
    return LevelCounts.of(cases, parents).transitions(NODES, parents, smoothing, top=not parents.any())


@given(st.lists(timelines.map(np.array), min_size=1, max_size=3), st.floats(0.001, 10), st.sampled_from([0, 1]))
def test_every_step_between_siblings_stays_possible_and_no_other_is(cases, smoothing, nested):
    chain = learned(cases, smoothing, parents := nested * PARENTS)
    np.testing.assert_array_equal(chain.siblings, parents[:, None] == parents)
    assert min(chain.first.min(), chain.last.min()) > 0
    assert chain.step.sum(axis=1).max() <= 1 + 1e-9


def test_each_node_keeps_its_own_duration():
    chain = learned([np.tile(np.repeat([1, 2], [100, 5]), 200)], 0.1)
    assert 1 / (1 - chain.step.diagonal()[[1, 2]]) == pytest.approx([100, 5], rel=0.06)


def test_a_change_that_was_seen_is_likelier_than_one_that_was_not():
    chain = learned([np.repeat([0, *[1, 2] * 20, 4], 5)], 1.0)
    assert chain.step[1, 2] > chain.step[1, 3] > 0


def test_a_gap_is_not_a_change():
    whole, gapped = (learned([np.array(labels)], 0.1) for labels in ([1, 1, 2], [-1, 1, -1, 1, -1, 2]))
    np.testing.assert_array_equal(gapped.step, whole.step)
