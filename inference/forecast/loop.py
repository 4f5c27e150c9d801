"""The incremental loop: state[k+1] = DM(state[k], image[k]) and image[k+1] = VG(state[k+1], image[k]).

The state is a belief, a probability for each label path, and every step moves all of it.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from inference.forecast.schedule import Schedule, Step
from inference.forecast.tree import Tree
from inference.recording import Floats, Labels

Image = NDArray[np.uint8]  # RGB, [height, width, 3]
# Draws the picture that follows an image after so many seconds, given the state by then.
Generator = Callable[[Image, int, int], Image]

# The controller's odds and the agents' preferences stay within exp(±this), so that no path is ever impossible.
LOGIT_LIMIT = 15.0


@dataclass(frozen=True, eq=False)
class Decision:
    """What the controller and the agents say about one step, for N moments, K paths and M nodes. All are logits."""

    change: Floats  # [N, depth, K]: that a change from each path begins at each level, against staying
    follows: Floats  # [K, M]: for each node as the successor of each path
    switch: Floats  # [N, M]: added to `follows`, on the level where the change begins
    enter: Floats  # [N, M]: for each node among its siblings, once a change further up has chosen their parent


class Agents(Protocol):
    """A controller and one agent for each level, at work on some moments of a case."""

    def decide(self, step: Step, belief: Floats) -> Decision: ...

    def report(self, step: Step, belief: Floats) -> Floats:
        """The forecast for the end of this step. The loop goes on from the belief itself."""

    def see(self, image: Image) -> None:
        """Takes this as the picture for the decisions that follow."""


@dataclass(frozen=True, eq=False)
class StepResult:
    step: Step
    belief: Floats  # [N, K]
    image: Image | None


def roll(
    agents: Agents, tree: Tree, schedule: Schedule, states: Labels, vision: tuple[Generator, Image] | None = None
) -> Iterator[StepResult]:
    """Steps on from the states. With a generator and the current frame, for one moment, the loop is closed."""
    belief: Floats = (states[:, None] == np.arange(len(tree.paths))).astype(np.float32)
    generate, image = vision or (None, None)
    for step in schedule.steps:
        belief = advance(belief, agents.decide(step, belief), tree)
        reported = agents.report(step, belief)
        if generate and image is not None:
            image = generate(image, step.size, int(reported[0].argmax()))
            agents.see(image)
        yield StepResult(step, reported, image)


def at_horizons(results: Iterable[StepResult], schedule: Schedule) -> Floats:
    """[N, horizons, K]"""
    return np.stack([result.belief for result in results if result.step.end in schedule.horizons], axis=1)


def advance(belief: Floats, decision: Decision, tree: Tree) -> Floats:
    """The controller says where a change begins; levels above it are kept, and the agents below choose in turn."""
    odds = _weights(decision.change) * tree.can_change.T
    staying = belief / (1 + odds.sum(axis=1))
    follows, switch = _weights(decision.follows) * tree.alternatives, _weights(decision.switch)
    enter = _weights(decision.enter)
    arriving = np.zeros_like(switch)
    for level in range(tree.depth):
        nodes = tree.nodes_of(level)
        # A softmax of follows + switch for every moment and path, without ever holding [N, K, M] numbers.
        totals = switch[:, nodes] @ follows[:, nodes].T + ~tree.can_change[:, level]
        arriving[:, nodes] = (staying * odds[:, level] / totals) @ follows[:, nodes] * switch[:, nodes]
        if level:
            shares = enter[:, nodes] / (enter[:, nodes] @ tree.siblings[nodes, nodes])
            arriving[:, nodes] += arriving[:, tree.parent[nodes]] * shares
    moved: Floats = staying + arriving[:, tree.nodes_of(tree.depth - 1)]
    return moved


def _weights(logits: Floats) -> Floats:
    return np.exp(np.clip(logits, -LOGIT_LIMIT, LOGIT_LIMIT))
