import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.errors import InferenceError
from inference.forecast.loop import Decision, advance, roll
from inference.forecast.schedule import Schedule
from tests.inference.forecast.toys import TREE, trees


def random_decision(tree, random, spread=2):
    paths, nodes = len(tree.paths), len(tree.nodes)
    shapes = [(1, tree.depth, paths), (paths, nodes), (1, nodes), (1, nodes)]
    return Decision(*(random.normal(0, spread, shape).astype(np.float32) for shape in shapes))


def chance_by_hand(tree, decision, before, after):
    """The paper's procedure for one pair of states: the controller, then one agent after another."""
    old, new = (tree.nodes[tree.lineage[state, -1]] for state in (before, after))

    def children(parent):
        return [number for number, node in enumerate(tree.nodes) if node[:-1] == parent]

    odds = [np.exp(decision.change[0, level, before]) * (len(children(old[:level])) > 1) for level in range(tree.depth)]
    if old == new:
        return 1 / (1 + sum(odds))
    first = next(level for level in range(tree.depth) if old[level] != new[level])
    chance = odds[first] / (1 + sum(odds))
    for level in range(first, tree.depth):
        logits = decision.follows[before] + decision.switch[0] if level == first else decision.enter[0]
        choices = [node for node in children(new[:level]) if tree.nodes[node] != old[: level + 1]]
        chance *= np.exp(logits[tree.nodes.index(new[: level + 1])]) / np.exp(logits[choices]).sum()
    return chance


@given(trees, st.integers(0, 99))
def test_a_step_is_the_controller_and_then_each_agent_in_turn(tree, seed):
    random, states = np.random.default_rng(seed), range(len(tree.paths))
    decision, belief = random_decision(tree, random), random.dirichlet(np.ones(len(states)))[None]
    by_hand = belief @ [[chance_by_hand(tree, decision, before, after) for after in states] for before in states]
    assert advance(belief, decision, tree) == pytest.approx(by_hand, abs=1e-5)


@given(trees, st.integers(0, 99))
def test_extreme_opinions_still_give_probabilities(tree, seed):
    belief = np.eye(len(tree.paths), dtype=np.float32)[:1]
    after = advance(belief, random_decision(tree, np.random.default_rng(seed), spread=1000), tree)
    assert after.min() >= 0
    assert after.sum() == pytest.approx(1, abs=1e-4)


def test_each_picture_is_drawn_from_the_last_and_feeds_the_next_decision():
    events = []

    class Agents:
        def decide(self, step, belief):
            events.append(f"decide {step.end}")
            return random_decision(TREE, np.random.default_rng(step.number))

        def report(self, step, belief):
            return belief

        def see(self, image):
            events.append(f"see {image}")

    def draw(image, seconds, state):
        states.append(state)
        return image + seconds

    states = []
    outcomes = list(roll(Agents(), TREE, Schedule((2, 7), (1, 5)), np.array([0]), (draw, 100)))
    assert events == ["decide 1", "see 101", "decide 2", "see 102", "decide 7", "see 107"]
    assert states == [outcome.belief.argmax() for outcome in outcomes]


@pytest.mark.parametrize("arguments", [((), ()), ((5, 5), (1, 1)), ((7,), (5,)), ((5,), (0,)), ((1, 5), (1,))])
def test_steps_must_lead_to_the_horizons(arguments):
    with pytest.raises(InferenceError):
        Schedule(*arguments)
