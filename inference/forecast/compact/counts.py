"""What counting in the training cases says about each node, given the present label."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from inference.forecast.baselines import labels_ahead
from inference.forecast.compact.durations import fit_durations
from inference.forecast.outcomes import last_moments
from inference.forecast.tree import Tree
from inference.forecast.usual import count_changes, usual_next
from inference.recording import UNLABELLED, Floats, Labels, runs

COUNTED_SECONDS = (5, 30, 60)
SECONDS_PER_SIGHTING = (5, 12, 15)  # neighbouring seconds say much the same, so this many count as one
IMAGINED_SIGHTINGS = 1
COUNTED_CUES = 10  # four of the path's own, and two each by name, by parent and overall


@dataclass(frozen=True, eq=False)
class Counts:
    ahead: Floats  # [K, COUNTED_SECONDS + 1, K]: sightings of each path so long after each, and then right after it
    changes: Floats  # see `count_changes`
    stays: Labels  # [2, S]: a node, and its length

    @classmethod
    def of(cls, timelines: Sequence[Labels], tree: Tree) -> Self:
        size = len(tree.paths)
        ahead = np.zeros((size, len(COUNTED_SECONDS) + 1, size), np.float32)
        changes, stays = np.zeros((len(tree.nodes), len(tree.nodes) + 1), np.float32), [np.zeros((2, 0), int)]
        for labels in timelines:
            moments, order = np.flatnonzero(labels != UNLABELLED), runs(labels[last_moments(labels)])[0]
            for column, then in enumerate(labels_ahead(labels, moments, COUNTED_SECONDS).T):
                pairs = (labels[moments] * size + then)[then != UNLABELLED]
                ahead[:, column] += (
                    np.bincount(pairs, minlength=size**2).reshape(size, size) / SECONDS_PER_SIGHTING[column]
                )
            np.add.at(ahead[:, -1], (order[:-1], order[1:]), 1)
            changes += count_changes(labels, tree)
            stays += [
                np.stack([nodes, ends - starts]) for nodes, starts, ends in map(runs, tree.lineage[labels[moments]].T)
            ]
        return cls(ahead, changes, np.hstack(stays))

    def tables(self, tree: Tree) -> dict[str, Floats]:
        """As a forecaster keeps them."""
        successors, durations = usual_next(self.changes, tree), fit_durations(self.stays[0], self.stays[1], tree)
        return {"ahead": self._logits(tree), "successors": successors, "durations": durations}

    def _logits(self, tree: Tree) -> Floats:
        """[K, M, COUNTED_CUES], for each node among its siblings. A rare path borrows from those like it."""
        siblings, namesakes = tree.siblings.astype(np.float32), tree.name[:, None] == tree.name
        seen = self.ahead @ tree.runs_through.astype(np.float32)

        def shares(counts: Floats, otherwise: Floats | float = 0, weight: float = 0) -> Floats:
            return np.asarray((counts + weight * otherwise) / (counts @ siblings + weight))

        def pooled(counts: Floats, kinds: Labels) -> Floats:
            """Over the paths that are of one kind, which `kinds` [K, depth] gives for each level."""
            alike = ((kind[:, None] == kind).astype(np.float32) for kind in kinds.T)
            return np.dstack(
                [np.tensordot(each, counts[..., tree.nodes_of(level)], 1) for level, each in enumerate(alike)]
            )

        popular = shares(np.sqrt(seen.sum(axis=0, keepdims=True)) + 0.3)
        by_name = shares(
            pooled(seen @ namesakes.astype(np.float32), tree.name[tree.lineage]), popular, IMAGINED_SIGHTINGS
        )
        by_parent = shares(pooled(seen, tree.lineage[:, [0, *range(tree.depth - 1)]]), popular, IMAGINED_SIGHTINGS)
        own = shares(seen, shares(np.sqrt(by_name * by_parent)), IMAGINED_SIGHTINGS)
        others = [each[:, 1::2] for each in np.broadcast_arrays(by_name, by_parent, popular)]
        return np.asarray(np.log(np.concatenate([own, *others], axis=1)), np.float32).swapaxes(1, 2)
