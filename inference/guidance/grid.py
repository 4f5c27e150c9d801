"""The grid: a page of stills that have one label, the doubtful ones first."""

from dataclasses import dataclass

import numpy as np

from inference.guidance.belief import Belief
from inference.hierarchy import relabelled
from inference.recording import UNLABELLED, Labels, runs

TILES = 24
LONGEST_TILE = 1.0  # of a typical segment
DOUBTFUL = 0.2  # a segment is cut where its doubt passes this
WORTH_A_PAGE = 0.006  # the share of a case that must be expected to be wrong on it


@dataclass(frozen=True, eq=False)
class Page:
    samples: Labels  # the still of each tile
    starts: Labels  # of the stretch that each stands for
    ends: Labels
    worthwhile: bool


def next_page(belief: Belief) -> Page | None:
    """The name whose most doubtful tiles hold the most doubt."""
    basis, doubt = belief.basis, belief.doubt[-1]
    starts, ends = _tiles(belief)
    at_stake = np.add.reduceat(doubt + 1e-12, starts)
    names = relabelled(belief.labels, basis.names[-1])[starts]
    free = (belief.known.depth[starts] <= basis.last_level) & (names != UNLABELLED)
    ranked = np.flatnonzero(free)[np.argsort(-at_stake[free], kind="stable")]
    if not len(ranked):
        return None
    tiles = max(
        (ranked[names[ranked] == name][:TILES] for name in np.unique(names[ranked])),
        key=lambda own: at_stake[own].sum(),
    )
    starts, ends = starts[tiles], ends[tiles]
    samples = (starts + ends) // 2
    # Tiles that are probably wrong in the same way come side by side, so that one sweep selects them.
    others = np.where(basis.names[-1] == names[tiles[0]], -1, belief.posterior[samples])
    rivals = basis.names[-1][others.argmax(axis=1)]
    order = np.lexsort((-doubt[samples], rivals, -np.bincount(rivals, doubt[samples])[rivals]))
    return Page(samples[order], starts[order], ends[order], bool(at_stake[tiles].sum() > WORTH_A_PAGE * len(doubt)))


def _tiles(belief: Belief) -> tuple[Labels, Labels]:
    """A segment is cut where its doubt begins or ends, around answers, and into pieces that one still can stand for."""
    settled = belief.known.depth > belief.basis.last_level
    _, starts, ends = runs(4 * belief.labels + 2 * settled + (belief.doubt[-1] > DOUBTFUL))
    lengths = ends - starts
    pieces = np.ceil(lengths / max(LONGEST_TILE * belief.basis.typical_lengths[-1], 1))
    within = np.arange(ends[-1]) - np.repeat(starts, lengths)
    piece = (within * np.repeat(pieces / lengths, lengths)).astype(int)
    return runs(np.repeat(starts, lengths) + piece)[1:]
