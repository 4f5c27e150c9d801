"""The network that steps the compact agents' loop.

It uses only operators that NumPy and PyTorch share. It is trained with one and served with the other, so the web
process can forecast a case without importing torch.

One small network rates every node from that node's cues. What it learns about one label, say that surgeons return to
what they have just left, therefore holds for rare labels too.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from inference.forecast.tree import Tree

Array = Any  # a NumPy array or a torch tensor
Weights = Mapping[str, Array]

SUCCESSORS, SUCCESSOR_DOUBT = "habits", "habit_doubt"  # their names in stored forecasters
HIDDEN = 32
RANK = 3  # a rating changes from step to step as a mixture of this many profiles
ROLES = 3  # leaving a node, switching to it, and entering it
IMPOSSIBLE = -1e4


def constants(tree: Tree) -> dict[str, Array]:
    """A node's tags are itself and its name. A path has the tags of all its nodes."""
    node_tags = np.hstack([np.eye(len(tree.nodes)), np.eye(tree.name.max() + 1)[tree.name]]).astype(np.float32)
    return {"node_tags": node_tags, "path_tags": tree.runs_through @ node_tags, "lineage": tree.lineage}


def shapes(tree: Tree, cues: int, steps: int) -> dict[str, tuple[int, ...]]:
    tags = constants(tree)["node_tags"].shape[1]
    return {
        "cue_in": (cues, HIDDEN),
        "state_in": (tree.depth * cues, HIDDEN),
        "level_in": (tree.depth, HIDDEN),
        "rating_out": (HIDDEN + cues, ROLES * RANK),
        "profiles": (steps, RANK),
        "step_change": (steps, tree.depth),
        "tag_in": (tags, HIDDEN),
        "tag_state_in": (tags, HIDDEN),
        "tag_rating": (tags, ROLES * RANK),
        "tag_change": (tags, tree.depth),
        "tag_follows": (tags, tags),
        "tag_ahead": (tags, tags),
        "ahead_out": (ROLES * RANK,),
        SUCCESSOR_DOUBT: (1,),
    }


def hidden_layer(weights: Weights, cues: Array, states: Array, levels: Array, besides: Array = 0) -> Array:
    """[N, M, HIDDEN], from the cues [N, M, C] and the state [N] at each moment."""
    own_cues = cues[np.arange(len(cues))[:, None], weights["lineage"][states]]
    situation = own_cues.reshape(len(cues), len(weights["state_in"])) @ weights["state_in"] + besides
    hidden = cues @ weights["cue_in"]
    hidden += weights["node_tags"] @ weights["tag_in"] + weights["level_in"][levels]
    hidden += (situation + weights["path_tags"][states] @ weights["tag_state_in"])[:, None]
    return hidden.clip(min=0) if isinstance(hidden, np.ndarray) else hidden.relu_()  # whose gradient is cheaper


def rate(weights: Weights, cues: Array, states: Array, levels: Array) -> Array:
    """[N, M, ROLES * RANK]"""
    node_tags, state_tags = weights["node_tags"], weights["path_tags"][states]
    hidden = hidden_layer(weights, cues, states, levels)
    ahead = state_tags @ weights["tag_ahead"] @ node_tags.T
    return (
        hidden @ weights["rating_out"][:HIDDEN]
        + cues @ weights["rating_out"][HIDDEN:]
        + node_tags @ weights["tag_rating"]
        + ahead[..., None] * weights["ahead_out"]
    )


def follows(weights: Weights) -> Array:
    """[K, M], or one such for each of a stack of successor counts."""
    learned = weights["path_tags"] @ weights["tag_follows"] @ weights["node_tags"].T
    return learned + (1 - weights[SUCCESSOR_DOUBT]) * weights[SUCCESSORS]


def restlessness(weights: Weights) -> Array:
    """[K, depth]: the part of the controller's logits that depends on the path alone."""
    return weights["path_tags"] @ weights["tag_change"]
