"""The trivial answers: what usually followed the present label, and how long that usually took."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from inference.forecast.answers import QUANTILES, Answers
from inference.forecast.outcomes import Outcomes, last_moments
from inference.forecast.tree import Tree
from inference.recording import UNLABELLED, Floats, Labels

IMAGINED_CHANGES = 0.25  # after each node, shared out by how often each other one came next after any


def usual_answers(timelines: Sequence[Labels], tree: Tree) -> Answers:
    """One for each path. A level's answers go by the path's node on that level, and the time left by its phase."""
    truth = Outcomes.joined(Outcomes.of(labels, tree, np.flatnonzero(labels != UNLABELLED)) for labels in timelines)
    waits = [_quantiles(*each) for each in zip(truth.change_s.T, truth.now.T, tree.lineage.T, strict=True)]
    remaining = _quantiles(truth.remaining_s, truth.now[:, 0], tree.lineage[:, 0])
    changes = reduce(np.add, (count_changes(labels, tree) for labels in timelines))
    return Answers(usual_next(changes, tree), np.stack(waits, axis=1), remaining)


def count_changes(labels: Labels, tree: Tree) -> Floats:
    """[M, M + 1]: how often each node gave way to each other on its level or, in the last column, to the end."""
    truth = Outcomes.of(labels, tree, last_moments(labels))
    counts = np.zeros((len(tree.nodes), len(tree.nodes) + 1), np.float32)
    np.add.at(counts, (truth.now[truth.imminent], truth.next[truth.imminent]), 1)
    return counts


def usual_next(changes: Floats, tree: Tree) -> Floats:
    """[K, M], as `Answers.next`, from counted changes."""
    peers = tree.level[:, None] == tree.level
    popularity = np.column_stack([peers & ~np.eye(len(peers), dtype=bool), np.ones(len(peers))]) * (peers @ changes + 1)
    counts = changes + IMAGINED_CHANGES * popularity / popularity.sum(axis=1, keepdims=True)
    return np.asarray(tree.runs_through @ (counts / counts.sum(axis=1, keepdims=True))[:, :-1], np.float32)


def _quantiles(seconds: Labels, groups: Labels, wanted: Labels) -> Floats:
    """[len(wanted), QUANTILES]. A group that never occurred gets those of all."""
    found = {group: np.quantile(seconds[groups == group], QUANTILES) for group in np.unique(groups).tolist()}
    overall = np.quantile(seconds, QUANTILES)
    return np.array([found.get(group, overall) for group in wanted.tolist()], np.float32)
