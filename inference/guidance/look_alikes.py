"""Where else a person's fix applies."""

import numpy as np

from inference.guidance.belief import Belief
from inference.guidance.looks import likeness
from inference.guidance.spacing import spread_by
from inference.hierarchy import relabelled
from inference.recording import UNLABELLED, Labels, runs

ALIKE = 0.15
MOST_COMPARED = 64


def look_alikes(belief: Belief, shown: Labels, fixed: Labels) -> Labels:
    """The free samples that should now take the last name of the `fixed` ones, in stretches that look like those."""
    basis, known = belief.basis, belief.known
    fixed = fixed[known.labels[fixed] != UNLABELLED]
    if basis.looks is None or not len(fixed):
        return np.zeros(0, dtype=int)
    before, after = (relabelled(labels, basis.names[-1]) for labels in (shown, belief.labels))
    gained = np.isin(after, after[fixed]) & (after != before) & (known.depth <= basis.last_level)
    if basis.last_level:  # a fix of an action leaves the phases and tasks as they are
        gained &= relabelled(shown, basis.nodes[-2]) == belief.nodes(basis.last_level - 1)
    examples = basis.looks[fixed[spread_by(np.ones(len(fixed)), MOST_COMPARED)]]
    alike = likeness(basis.looks, examples).max(axis=1) > ALIKE
    stretches, starts, ends = runs(gained.astype(int))
    found = [
        start + np.flatnonzero(alike[start:end])
        for start, end in zip(starts[stretches == 1], ends[stretches == 1], strict=True)
    ]
    # From the first look-alike of each stretch to its last, so that no slivers are left between them.
    return np.concatenate([fixed[:0], *(np.arange(each[0], each[-1] + 1) for each in found if len(each))])
