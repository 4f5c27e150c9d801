"""The trivial answers: what usually followed the present label, and how long that usually took."""

from collections.abc import Sequence

import numpy as np

from inference.forecast.answers import QUANTILES, Answers
from inference.forecast.outcomes import Outcomes
from inference.forecast.tree import Tree
from inference.recording import UNLABELLED, Floats, Labels

IMAGINED_CHANGES = 0.5  # after each path, shared out by how often each node came next after any


def usual_answers(timelines: Sequence[Labels], tree: Tree) -> Answers:
    """One for each path. Times go by the path's node on that level, and the time left by its phase."""
    labelled = [np.flatnonzero(labels != UNLABELLED) for labels in timelines]
    each = [Outcomes.of(labels, tree, moments) for labels, moments in zip(timelines, labelled, strict=True)]
    truth = Outcomes(*(np.concatenate(column) for column in zip(*(vars(one).values() for one in each), strict=True)))
    now = tree.lineage[np.concatenate([labels[moments] for labels, moments in zip(timelines, labelled, strict=True)])]
    last = np.concatenate(
        [np.diff(one.change_s + at[:, None], axis=0, append=-1) != 0 for one, at in zip(each, labelled, strict=True)]
    )
    chances, waits = np.zeros(tree.runs_through.shape, np.float32), []
    for level in range(tree.depth):
        nodes, changes = tree.nodes_of(level), last[:, level] & truth.known[:, level]
        counts = np.zeros((len(tree.nodes), len(tree.nodes) + 1))  # the last column is ENDS
        np.add.at(counts, (now[changes, level], truth.next[changes, level]), 1)
        popularity = np.append(tree.level == level, True) * (counts.sum(axis=0) + 1)
        counts += IMAGINED_CHANGES * popularity / popularity.sum() * (1 - np.eye(*counts.shape))
        chances[:, nodes] = (counts / counts.sum(axis=1, keepdims=True))[tree.lineage[:, level], nodes]
        waits.append(_quantiles(truth.change_s[:, level], now[:, level], tree.lineage[:, level]))
    return Answers(chances, np.stack(waits, axis=1), _quantiles(truth.remaining_s, now[:, 0], tree.lineage[:, 0]))


def _quantiles(seconds: Labels, groups: Labels, wanted: Labels) -> Floats:
    """[len(wanted), QUANTILES]. A group that never occurred gets those of all."""
    found = {group: np.quantile(seconds[groups == group], QUANTILES) for group in np.unique(groups).tolist()}
    overall = np.quantile(seconds, QUANTILES)
    return np.array([found.get(group, overall) for group in wanted.tolist()], np.float32)
