"""The taxonomy as the agents walk it."""

from collections.abc import Sequence

import numpy as np

from inference.recording import LabelPath, Labels


class Tree:
    """Every prefix of a label path is a node. Nodes go level by level, so the last ones are the paths, in order."""

    def __init__(self, paths: Sequence[LabelPath]) -> None:
        self.paths = list(paths)
        self.depth = max(map(len, paths))
        # A short path goes on through nameless nodes, so that every path ends on the last level.
        padded = [(*path, *[""] * (self.depth - len(path))) for path in paths]
        self.nodes = list(dict.fromkeys(path[: level + 1] for level in range(self.depth) for path in padded))
        index = {node: number for number, node in enumerate(self.nodes)}
        # [K, depth]: the nodes that each path runs through.
        self.lineage = np.array([[index[path[: level + 1]] for level in range(self.depth)] for path in padded])
        self.level = np.array([len(node) - 1 for node in self.nodes])
        self.parent = np.array([index.get(node[:-1], -1) for node in self.nodes])
        # Equal for nodes of one level that have one name, such as an action under different tasks.
        self.name = np.unique([f"{len(node)} {node[-1]}" for node in self.nodes], return_inverse=True)[1]

        numbers = np.arange(len(self.nodes))
        self.siblings = self.parent[:, None] == self.parent  # [M, M], each node included
        self.runs_through = self.lineage[:, self.level] == numbers  # [K, M]
        self.ancestry = self.runs_through[self.runs_through.argmax(axis=0)] & (
            self.level <= self.level[:, None]
        )  # [M, M]
        # [K, M]: the nodes that a change can begin with, which are the siblings of the path's own.
        self.alternatives = (self.parent[self.lineage[:, self.level]] == self.parent) & ~self.runs_through
        self.can_change = self.siblings.sum(axis=1)[self.lineage] > 1  # [K, depth]

    def nodes_of(self, level: int) -> slice:
        first, stop = np.searchsorted(self.level, [level, level + 1])
        return slice(int(first), int(stop))

    def kept_levels(self, before: Labels, after: Labels) -> Labels:
        """The level at which each change begins, or `depth` where there is none. This is the controller's answer."""
        kept: Labels = (self.lineage[before] == self.lineage[after]).sum(axis=-1)
        return kept
