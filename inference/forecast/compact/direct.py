"""The second network, which answers each question in one stride where the loop takes many steps.

The questions are the label at each horizon, and for each level what comes next and when. Every answer starts from what
counting says, and the network learns to correct it. Like `network`, it runs on NumPy arrays or torch tensors.
"""

from dataclasses import dataclass

import numpy as np

from inference.forecast.answers import QUANTILES
from inference.forecast.compact import network
from inference.forecast.compact.counts import COUNTED_SECONDS
from inference.forecast.compact.durations import lasting, odds_against
from inference.forecast.compact.network import IMPOSSIBLE, Array, Weights
from inference.forecast.compact.tally import Tally
from inference.forecast.loop import LOGIT_LIMIT
from inference.forecast.tree import Tree
from inference.recording import Floats

# The ends of the ever coarser steps over which it is asked whether a level has changed yet. The last is 18 hours.
WAIT_SECONDS = np.unique(np.rint(np.sqrt(2) ** np.arange(33))).astype(int)
# Its corrections to those steps' odds are mixtures of one for all, one for the first few, and one that grows.
WAIT_PROFILES = np.array([WAIT_SECONDS**0, WAIT_SECONDS**-0.7, np.log(WAIT_SECONDS) / 6], np.float32)
LASTING_SECONDS = (1, *COUNTED_SECONDS)
CUE_SCALE = 4  # logits that are cues are divided by this, to be of a size with the others


@dataclass(frozen=True, eq=False)
class Situation:
    """What the network is told about N moments."""

    states: Array  # [N]
    nodes: Array  # [N, M, C]; the counted logits come first, then those of lasting and of being the successor
    events: Array  # [N, E]
    waits: Array  # [N, depth, WAIT_SECONDS]: logits for a change in each step, if there was none before
    ends: Array  # [N, depth]: logits that the case ends before the level changes

    @classmethod
    def of(cls, tally: Tally, tables: Weights, cues: Floats, events: Floats) -> "Situation":
        """`tables` are from `Counts`, and `cues` are the loop's."""
        tree, states = tally.tree, tally.states
        own, successors = tree.lineage[states], tables["successors"][states]
        staying = -odds_against(lasting(tables["durations"], own, tally.held, LASTING_SECONDS)) / CUE_SCALE
        planes = [
            *(tally.active * staying[:, tree.level, column] for column in range(len(LASTING_SECONDS))),
            np.log(successors.clip(min=1e-4) + tally.active) / CUE_SCALE,
            *tally.cues(),
        ]
        counted = tables["ahead"][states] / CUE_SCALE + 0.5
        nodes = np.concatenate([counted, np.stack(planes, dtype=np.float32).transpose(1, 2, 0), cues], axis=-1)
        waits = np.diff(lasting(tables["durations"], own, tally.held, WAIT_SECONDS), prepend=np.float32(0))
        going_on = np.log((successors @ np.eye(tree.depth, dtype=np.float32)[tree.level]).clip(min=1e-9))
        return cls(states, nodes, events, odds_against(waits), odds_against(going_on))


@dataclass(frozen=True, eq=False)
class Verdict:
    """All are logits, or logs of chances."""

    horizons: Array  # [N, horizons, K]
    next: Array  # [N, depth, M]: among the other nodes of that level, if the case goes on
    waits: Array
    ends: Array

    def next_chances(self, tree: Tree) -> Floats:
        """As `Answers.next`."""
        chances = np.exp(self.next - np.logaddexp(0, self.ends)[..., None])
        return np.asarray(chances[:, tree.level, np.arange(len(tree.nodes))])

    def change_s(self) -> Floats:
        """As `Answers.change_s`."""
        waiting = np.exp(-np.logaddexp(0, self.waits).cumsum(axis=-1))
        within = -np.diff(waiting, prepend=1).clip(max=-1e-9)
        # Each step adds the share of its length that passes before the quantile is reached.
        passed = ((np.array(QUANTILES)[:, None] - (1 - waiting - within)[..., None, :]) / within[..., None, :]).clip(
            0, 1
        )
        return np.asarray(np.ceil(passed @ np.diff(WAIT_SECONDS, prepend=0)).clip(min=1), np.float32)


def constants(tree: Tree) -> dict[str, Array]:
    masks = {"siblings": tree.siblings, "ancestry": tree.ancestry, "runs_through": tree.runs_through}
    masks["elsewhere"] = np.arange(tree.depth)[:, None] != tree.level
    floats = {name: mask.astype(np.float32) for name, mask in masks.items()}
    return network.constants(tree) | floats | {"level": tree.level, "wait_profiles": WAIT_PROFILES}


def judge(weights: Weights, situation: Situation) -> Verdict:
    cues, states, tags = situation.nodes, situation.states, weights["node_tags"]
    depth, own = len(weights["elsewhere"]), (np.arange(len(states))[:, None], weights["lineage"][states])
    hidden = network.hidden_layer(weights, cues, states, weights["level"], situation.events @ weights["event_in"])
    logits = (
        hidden @ weights["rating_out"] + cues @ (weights["cue_out"] + weights["start"]) + tags @ weights["tag_rating"]
    )
    logits = logits.mT + (situation.events @ weights["event_tags"] @ tags.T)[:, None] * weights["event_out"][:, None]
    logits = logits.clip(-LOGIT_LIMIT, LOGIT_LIMIT)
    # A node's chance is the product of its own among its siblings and those of its ancestors among theirs.
    chances = (logits - _log(_exp(logits) @ weights["siblings"])) @ weights["ancestry"].T
    excluded = (weights["elsewhere"] + weights["runs_through"][states][:, None]).clip(max=1)
    others = chances[:, -depth:].clip(min=-4 * LOGIT_LIMIT) + IMPOSSIBLE * excluded
    timing = hidden[own] @ weights["timing_out"] + cues[own] @ weights["cue_timing"] + weights["level_timing"]
    return Verdict(
        horizons=chances[:, :-depth, -len(weights["lineage"]) :],
        next=others - _log(_exp(others).sum(-1)[..., None] + 1e-35),
        waits=situation.waits + timing[..., 1:] @ weights["wait_profiles"] + weights["level_waits"],
        ends=situation.ends + timing[..., 0],
    )


def _exp(values: Array) -> Array:
    return np.exp(values) if isinstance(values, np.ndarray) else values.exp()


def _log(values: Array) -> Array:
    return np.log(values) if isinstance(values, np.ndarray) else values.log()
