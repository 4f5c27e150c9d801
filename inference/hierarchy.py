"""The levels of a list of label paths."""

from collections.abc import Sequence

import numpy as np

from inference.recording import UNLABELLED, LabelPath, Labels


def level_classes(paths: Sequence[LabelPath]) -> Labels:
    """[levels, K]: the class of each path at each level.

    Classes go by name, so an action is one class under every task. Paths too short for a level share a class there.
    """
    depth = max(map(len, paths))
    names = [[path[level] if level < len(path) else "" for path in paths] for level in range(depth)]
    return np.stack([np.unique(level, return_inverse=True)[1] for level in names])


def level_nodes(paths: Sequence[LabelPath]) -> Labels:
    """[levels, K]: the node that each path runs through at each level. An action is another node under each task."""
    classes = level_classes(paths)
    return np.stack([np.unique(classes[: level + 1], axis=1, return_inverse=True)[1] for level in range(len(classes))])


def parents_of(nodes: Labels, level: int) -> Labels:
    """For each node of a level, its parent. The top level's nodes all have the parent 0."""
    parents = np.zeros(nodes[level].max() + 1, dtype=int)
    parents[nodes[level]] = nodes[level - 1] if level else 0
    return parents


def relabelled(timeline: Labels, new_labels: Labels) -> Labels:
    """`new_labels` has one for each old label. What is unlabelled stays so."""
    return np.where(timeline == UNLABELLED, UNLABELLED, new_labels[timeline])
