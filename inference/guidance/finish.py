"""The finish line: how much is probably still wrong, and whether another screen of questions is worth a person's time."""

from dataclasses import dataclass

import numpy as np

from inference.guidance.belief import Belief
from inference.guidance.grid import Page, next_page
from inference.guidance.tour import Strip, next_strip
from inference.recording import UNLABELLED, runs

TOURED_LENGTH = 60  # a level is toured if its typical segment has this many samples; shorter ones go to the grid
PLACE_DOUBT = 0.1
PLACE_SAMPLES = 1.0


@dataclass(frozen=True)
class Place:
    start: int
    end: int
    wrong: float  # samples, as expected


def doubtful_places(belief: Belief) -> list[Place]:
    doubt = belief.doubt[-1]
    doubtful, starts, ends = runs((doubt > PLACE_DOUBT).astype(int))
    wrong = np.add.reduceat(doubt, starts)
    kept = (doubtful == 1) & (wrong >= PLACE_SAMPLES)
    return list(map(Place, starts[kept].tolist(), ends[kept].tolist(), wrong[kept].tolist()))


def next_screen(belief: Belief) -> Strip | Page | None:
    """From the top level down, the first that is worthwhile. If none is, the work is done, and this is the last."""
    screen: Strip | Page | None = None
    for number, level in enumerate(belief.basis.evidence.levels):
        if level.typical_length >= TOURED_LENGTH:
            screen = next_strip(belief, number)
        elif number == belief.basis.last_level:
            screen = next_page(belief)
            # A page has only labelled tiles.
            if not (screen and screen.worthwhile) and belief.doubt[-1, belief.labels == UNLABELLED].any():
                screen = next_strip(belief, number)
        if screen and screen.worthwhile:
            break
    return screen
