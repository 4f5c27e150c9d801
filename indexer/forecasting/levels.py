"""Today's labels as a tree, so that a forecast can speak of phases and tasks as well as whole labels."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from msgspec import Struct

from annotations.taxonomy.lookup import Taxonomy
from annotations.taxonomy.paths import LabelPath, title
from inference.forecast.tree import Tree
from inference.recording import Floats


class Step(Struct):
    """A phase, a task or a whole label."""

    label: int  # itself, or the first that lies under it
    path: str
    names: list[str]
    short: str  # as little of the end of its path as tells it from the others on its level


class Levels:
    def __init__(self, taxonomy: Taxonomy) -> None:
        self.taxonomy, self.names = taxonomy, taxonomy.levels
        self.label_ids = [label.pk for label in taxonomy.ordered]
        self.tree = Tree([tuple(taxonomy.labels[label_id].path) for label_id in self.label_ids])
        self.label_of_node = np.array(self.label_ids)[self.tree.runs_through.argmax(axis=0)]

    def path(self, node: int) -> LabelPath:
        return tuple(filter(None, self.tree.nodes[node]))

    def paths(self, level: int) -> list[LabelPath]:
        return [self.path(node) for node in range(len(self.tree.nodes))[self.tree.nodes_of(level)]]

    def step(self, node: int) -> Step:
        path, level = self.path(node), self.tree.level[node]
        short = next((ending for ending in _endings(path) if self._endings[level, ending] == 1), path)
        return Step(int(self.label_of_node[node]), ".".join(path), list(path), title(short))

    def translate(self, chances: Floats, tree: Tree, label_ids: Sequence[int]) -> Floats:
        """From a forecaster's nodes to today's. Those that were merged add up, and one that was split is shared out."""
        places = {label_id: place for place, label_id in enumerate(self.label_ids)}
        lineage = self.tree.lineage[[places[self.taxonomy.resolve(label_id)] for label_id in label_ids]]
        shares = np.zeros((len(tree.nodes), len(self.tree.nodes)), np.float32)
        for level in range(self.tree.depth):
            own = tree.lineage[:, min(level, tree.depth - 1) if level < self.tree.depth - 1 else -1]
            np.add.at(shares, (own, lineage[:, level]), 1 / np.bincount(own)[own])
        return chances @ shares

    @cached_property
    def _endings(self) -> Counter[tuple[int, LabelPath]]:
        levels = range(self.tree.depth)
        return Counter((level, ending) for level in levels for path in self.paths(level) for ending in _endings(path))


def _endings(path: LabelPath) -> list[LabelPath]:
    return [path[-length:] for length in range(1, len(path) + 1)]
