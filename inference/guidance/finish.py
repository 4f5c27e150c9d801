"""The finish line: how much is probably still wrong, and whether another screen is worth a person's time."""

from dataclasses import dataclass

import numpy as np

from inference.guidance.belief import Belief
from inference.guidance.grid import Page, next_page
from inference.guidance.tour import Strip, next_strip
from inference.recording import UNLABELLED, Floats

PLACE_DOUBT = 0.1
PLACE_GAP = 15  # samples; doubts that are closer are one place, even with an answer between them
PLACE_WRONG = 2.0  # samples; a place has at least this many that are expected to be wrong


@dataclass(frozen=True)
class Place:
    start: int
    end: int


def doubtful_places(doubt: Floats) -> list[Place]:
    doubtful = np.flatnonzero(doubt > PLACE_DOUBT)
    groups = np.split(doubtful, np.flatnonzero(np.diff(doubtful) > PLACE_GAP) + 1)
    return [Place(int(own[0]), int(own[-1]) + 1) for own in groups if doubt[own].sum() >= PLACE_WRONG]


def next_screen(belief: Belief) -> Strip | Page | None:
    """From the top level down, the first that is worthwhile. If none is, the work is done, and this is the last."""
    screen: Strip | Page | None = None
    for number in range(belief.basis.last_level + 1):
        if belief.basis.is_toured(number):
            screen = next_strip(belief, number)
        elif number == belief.basis.last_level:
            screen = next_page(belief)
            # A page has only labelled tiles.
            if not (screen and screen.worthwhile) and belief.doubt[-1, belief.labels == UNLABELLED].any():
                screen = next_strip(belief, number)
        if screen and screen.worthwhile:
            break
    return screen
