from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inference.decoding.markov import marginals, viterbi
from inference.decoding.transitions import Transitions

seeded = settings(derandomize=True, deadline=None)
small_chains = given(st.integers(1, 5), st.integers(1, 3), st.integers(0, 2**32).map(np.random.default_rng))


def every_timeline(samples, states):
    return np.array(list(product(range(states), repeat=samples)))


@seeded
@small_chains
def test_viterbi_agrees_with_brute_force(samples, states, random):
    gain, cost = random.normal(size=(samples, states)), random.exponential(size=(states, states))

    def total(timeline):
        return gain[np.arange(samples), timeline].sum() - cost[timeline[:-1], timeline[1:]].sum()

    assert total(viterbi(gain, cost)) == pytest.approx(max(map(total, every_timeline(samples, states))))


@seeded
@small_chains
def test_marginals_agree_with_brute_force(samples, states, random):
    likelihood = random.random((samples, states))
    chain = Transitions(random.random(states), random.random((states, states)), random.random(states))
    expected = np.zeros((samples, states))
    for timeline in every_timeline(samples, states):
        prior = chain.first[timeline[0]] * chain.step[timeline[:-1], timeline[1:]].prod() * chain.last[timeline[-1]]
        expected[np.arange(samples), timeline] += prior * likelihood[np.arange(samples), timeline].prod()
    np.testing.assert_allclose(marginals(likelihood, chain), expected / expected.sum(axis=1, keepdims=True))


def test_a_long_run_of_the_least_likely_steps_does_not_underflow():
    likelihood = np.tile([[np.exp(-30), 0], [0, np.exp(-30)]], (500, 1))
    chain = Transitions(np.ones(2), np.array([[1, 1e-9], [1e-9, 1]]), np.ones(2))
    np.testing.assert_allclose(marginals(likelihood, chain), likelihood > 0)


def test_a_batch_gives_what_each_member_gives_alone():
    random = np.random.default_rng(0)
    likelihood = random.random((20, 4, 3))
    chain = Transitions(random.random(3), random.random((3, 3)), random.random(3))
    np.testing.assert_allclose(marginals(likelihood, chain)[:, 2], marginals(likelihood[:, 2], chain))
