"""Where else a person's fix applies. Nobody sees these changes made, so it takes only the safest."""

import numpy as np

from inference.guidance.belief import Belief
from inference.hierarchy import relabelled
from inference.recording import UNLABELLED, Labels

ALIKE = 0.4  # the cosine to the fix's mean look
APART = 4  # samples; the frames beside a fix look like it too, but the person chose to leave them out


def look_alikes(belief: Belief, shown: Labels, fixed: Labels) -> Labels:
    """The free samples that look like the `fixed` ones, had the same mistake, and now decode to their last name."""
    basis, known, names = belief.basis, belief.known, belief.basis.names[-1]
    fixed = fixed[known.labels[fixed] != UNLABELLED]
    if basis.looks is None or not len(fixed):
        return np.zeros(0, dtype=int)
    before, after = relabelled(shown, names), relabelled(belief.labels, names)
    gained = np.isin(after, after[fixed]) & (after != before) & (known.depth <= basis.last_level)
    if basis.blank is None:
        gained &= np.isin(before, names[basis.unaided.labels[fixed]])
    if basis.last_level:  # a fix of an action leaves the phases and tasks as they are
        gained &= relabelled(shown, basis.nodes[-2]) == belief.nodes(basis.last_level - 1)
    look = basis.looks[fixed].mean(axis=0)
    alike = np.flatnonzero(gained & (basis.looks @ look > ALIKE * np.linalg.norm(look)))
    found = [fixed[:0]]
    # Close ones are taken with what lies between them, so that no slivers are left.
    for own in np.split(alike, np.flatnonzero(np.diff(alike) > APART) + 1):
        if len(own) and not ((own[0] - APART <= fixed) & (fixed <= own[-1] + APART)).any():
            found.append(own[0] + np.flatnonzero(gained[own[0] : own[-1] + 1]))
    return np.concatenate(found)
