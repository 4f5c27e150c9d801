"""Where else a person's fix applies. Nobody sees these changes made, so it takes only the clear ones."""

import numpy as np

from inference.guidance.belief import Belief
from inference.hierarchy import relabelled
from inference.recording import UNLABELLED, Labels

ALIKE = 0.4  # the cosine to the fix's mean look
APART = 4  # samples; the frames beside a fix look like it too, but the person chose to leave them out
# A stretch is clear if its mean cosine passes this, with credit for the model's doubt and for the log of its length.
CLEAR, DOUBT_CREDIT, LENGTH_CREDIT = 0.85, 0.3, 0.05


def look_alikes(belief: Belief, shown: Labels, fixed: Labels) -> Labels:
    """The free samples that clearly look like the `fixed` ones, had the same mistake, and now decode to their name."""
    basis, known = belief.basis, belief.known
    fixed = fixed[known.labels[fixed] != UNLABELLED]
    if basis.looks is None or not len(fixed):
        return np.zeros(0, dtype=int)
    look = basis.looks[fixed].mean(axis=0)
    cosines, gained = basis.looks @ look / max(np.linalg.norm(look), 1e-9), _gained(belief, shown, fixed)
    alike, found = gained[cosines[gained] > ALIKE], [fixed[:0]]
    # Close ones are taken with what lies between them, so that no slivers are left.
    for own in np.split(alike, np.flatnonzero(np.diff(alike) > APART) + 1):
        if len(own) and not ((own[0] - APART <= fixed) & (fixed <= own[-1] + APART)).any():
            stretch = gained[(own[0] <= gained) & (gained <= own[-1])]
            credit = DOUBT_CREDIT * _doubt(belief, shown, stretch) + LENGTH_CREDIT * np.log(len(stretch))
            if cosines[stretch].mean() + credit > CLEAR:
                found.append(stretch)
    return np.concatenate(found)


def _gained(belief: Belief, shown: Labels, fixed: Labels) -> Labels:
    """The free samples that the lesson of the fix moves from the same mistake to its last name."""
    basis, names = belief.basis, belief.basis.names[-1]
    before, after = relabelled(shown, names), relabelled(belief.labels, names)
    gained = np.isin(after, after[fixed]) & (after != before) & (belief.known.depth <= basis.last_level)
    if basis.blank is None:
        gained &= np.isin(before, names[basis.unaided.labels[fixed]])
    if basis.last_level:  # a fix of an action leaves the phases and tasks as they are
        gained &= relabelled(shown, basis.nodes[-2]) == belief.nodes(basis.last_level - 1)
    return np.flatnonzero(gained)


def _doubt(belief: Belief, shown: Labels, samples: Labels) -> float:
    """The model's own, about the last names that are shown."""
    basis = belief.basis
    if basis.blank is not None:
        return 1
    return 1 - float(basis.chances_by_name[-1][samples, basis.names[-1][shown[samples]]].mean())
