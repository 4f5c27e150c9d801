"""What plain counting says comes next: the starting point that the compact agents learn to correct.

One clear pattern, such as phases that always come in the same order, shows in counts long before a network with
cautious priors believes it.
"""

from collections.abc import Sequence

import numpy as np

from inference.forecast.tree import Tree
from inference.recording import UNLABELLED, Floats, Labels, runs

IMAGINED_SUCCESSORS = 0.1  # of each kind, after each path


def count_successors(timelines: Sequence[Labels], tree: Tree) -> Floats:
    """[K, M]: logits for each node as the successor of each path."""
    successors = np.zeros(tree.runs_through.shape, np.float32)
    for timeline in timelines:
        states, _, _ = runs(timeline[timeline != UNLABELLED])
        np.add.at(successors, states[:-1], tree.runs_through[states[1:]])
    return np.log1p(successors / IMAGINED_SUCCESSORS)
