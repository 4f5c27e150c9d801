"""What really came next after each second of a case, and when."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from inference.forecast.tree import Tree
from inference.recording import UNLABELLED, Labels, runs

ENDS = -1  # in place of a node: the case ended first
LONGEST_PAUSE = 120  # seconds; anything may have happened in a longer gap between labels


def last_moments(labels: Labels) -> Labels:
    """The last labelled second before each change of label, each gap, and the end."""
    states, _, ends = runs(labels)
    return np.asarray(ends[states != UNLABELLED] - 1)


@dataclass(frozen=True, eq=False)
class Outcomes:
    """The truth that `Answers` are about."""

    now: Labels  # [N, depth]: the nodes of the present label
    next: Labels  # [N, depth]: a node, or ENDS
    change_s: Labels  # [N, depth]
    known: NDArray[np.bool_]  # [N, depth]: false where a long gap came first. `change_s` is then the time until it.
    imminent: NDArray[np.bool_]  # [N, depth]: whether this is the last labelled second before a known change
    remaining_s: Labels  # [N]

    @classmethod
    def of(cls, labels: Labels, tree: Tree, moments: Labels) -> Self:
        """For moments that have a label. A short gap belongs to the label before it."""
        states, starts, ends = runs(labels)
        counted = (states != UNLABELLED) | (ends - starts > LONGEST_PAUSE)
        states, starts, ends = states[counted], np.append(starts[counted], len(labels)), ends[counted]
        nodes = np.where((states == UNLABELLED)[:, None], len(tree.nodes), tree.lineage[states])
        nodes = np.vstack([nodes, np.full(tree.depth, ENDS)])
        segment = np.searchsorted(starts, moments, side="right") - 1
        changes = [np.flatnonzero(np.diff(level)) + 1 for level in nodes.T]
        following = np.stack([at[np.searchsorted(at, segment, side="right")] for at in changes], axis=1)
        then, column = np.take_along_axis(nodes, following, axis=0), moments[:, None]
        known = then != len(tree.nodes)
        imminent = known & (ends[following - 1] == column + 1)
        return cls(nodes[segment], then, starts[following] - column, known, imminent, len(labels) - moments)

    @classmethod
    def joined(cls, cases: Iterable[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(each).values() for each in cases), strict=True)))
