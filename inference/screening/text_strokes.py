"""Which places in a video are worth showing to the text detector, at a hundredth of its cost.

Letters are sharp strokes, side by side, that stay where they are. Glints on tissue are sharp too, but they move.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.screening.covers import WHOLE_PICTURE, Box, paint

LEGIBLE_HEIGHT = 8  # pixels
# Large letters are looked for in halves of the picture, down to this height.
SMALLEST_HEIGHT = 120
# In cells of four by four pixels.
WORD = (17, 2)
SURROUNDINGS = np.ones((7, 17), np.uint8)
# Of 255. A density is the share of a word's pixels that are rising edges, or falling ones if those are fewer.
STEADY_CONTRAST, STEADY_DENSITY, UNMOVED = 24, 14, 4
BRIGHT_CONTRAST, BRIGHT_DENSITY = 64, 24
COLOUR_CONTRAST, COLOUR_DENSITY = 16, 16
# A place is asked about again once it has more strokes, or in time: after 6 looks if it is dense, and 30 if barely so.
RAISED_BAR, BAR_DECAY = 10, 0.982
# A single picture stands out if its densest place beats that of most recent ones.
RECENT_LOOKS, MOST, STANDING_OUT = 40, 0.8, 1.1
GLARING = 2.5  # by this much, it may be a menu, which the detector knows better whole

Grid = NDArray[Any]  # of pixels or cells


class StrokeWatch:
    """Is given pictures of one size, in order."""

    def __init__(self, only_steady: bool) -> None:
        self._only_steady = only_steady
        self._steady: list[_SteadyStrokes] = []
        self._bright = _SuddenStrokes(BRIGHT_CONTRAST, BRIGHT_DENSITY)
        self._coloured = _SuddenStrokes(COLOUR_CONTRAST, COLOUR_DENSITY)

    def suspects(self, image: Grid, covered: Sequence[Box]) -> list[tuple[Box, float]]:
        """Places outside what is covered, each with the scale at which its letters would be plain."""
        if min(image.shape[:2]) < LEGIBLE_HEIGHT:
            return []
        sizes = [image]
        while min(sizes[-1].shape[:2]) >= 2 * SMALLEST_HEIGHT:
            sizes.append(_halved(sizes[-1]))
        sudden = [] if self._only_steady else self._sudden(sizes[-2:][0], covered)
        if len(sizes) > 2:  # video has little colour at its finest
            sizes[0] = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        self._steady = self._steady or [_SteadyStrokes() for _ in sizes]
        *small, large = (each.suspects(size, covered) for each, size in zip(self._steady, sizes, strict=True))
        return [(box, 1.0) for box in chain(*small, sudden)] + [(box, 0.5 if small else 1.0) for box in large]

    def _sudden(self, image: Grid, covered: Sequence[Box]) -> list[Box]:
        brightness, redness, _ = cv2.split(cv2.cvtColor(image, cv2.COLOR_RGB2YCrCb))
        return self._bright.suspects(brightness, covered) + self._coloured.suspects(redness, covered)


class _SteadyStrokes:
    """Edges that the last look had too, with one side of exactly the same colour."""

    def __init__(self) -> None:
        self._last: tuple[Grid, list[Grid]] | None = None
        self._bar: Grid = np.zeros(1)

    def suspects(self, image: Grid, covered: Sequence[Box]) -> list[Box]:
        edges = _edges(image, STEADY_CONTRAST)
        last, self._last = self._last, (image, edges)
        if last is None:
            return []
        _, unmoved = cv2.threshold(cv2.absdiff(image, last[0]), UNMOVED, 255, cv2.THRESH_BINARY_INV)
        either_side = np.bitwise_or(unmoved[:, :-2], unmoved[:, 2:])
        density = _density([now & before & either_side for now, before in zip(edges, last[1], strict=True)], covered)
        dense, self._bar = density >= STEADY_DENSITY, self._bar * BAR_DECAY
        suspects = list(_groups(dense, dense & (density > self._bar)))
        if suspects:
            asked = np.zeros(density.shape)
            paint(asked, suspects, 1)
            nearby = np.maximum(cv2.dilate(density, np.ones((3, 3), np.uint8)), STEADY_DENSITY)
            self._bar = np.maximum(self._bar, asked * nearby + asked * RAISED_BAR)
        return suspects


class _SuddenStrokes:
    """For text that moves, or is there at one look only. Tissue often has as many, so only the unusual counts."""

    def __init__(self, contrast: int, density: int) -> None:
        self._contrast, self._density = contrast, density
        self._peaks = deque[int](maxlen=RECENT_LOOKS)

    def suspects(self, image: Grid, covered: Sequence[Box]) -> list[Box]:
        density = _density(_edges(image, self._contrast), covered)
        peak, usual = int(density.max()), sorted(self._peaks)[int(MOST * len(self._peaks))] if self._peaks else 0
        self._peaks.append(peak)
        if peak < max(self._density, STANDING_OUT * usual):
            return []
        if peak >= GLARING * max(self._density, usual):
            return [WHOLE_PICTURE]
        return list(_groups(density >= 0.7 * peak, density >= 0.9 * peak))


def _edges(image: Grid, contrast: int) -> list[Grid]:
    """Masks of where it rises, and falls, from left to right."""
    left, right = image[:, :-2], image[:, 2:]
    steps = cv2.subtract(right, left), cv2.subtract(left, right)
    return [cv2.threshold(step, contrast, 255, cv2.THRESH_BINARY)[1] for step in steps]


def _density(edges: list[Grid], covered: Sequence[Box]) -> Grid:
    """For each cell, in the colour that has most."""
    cells = [_halved(_halved(mask)) for mask in edges]
    for each in cells:
        paint(each, covered)
    rising, falling = (cv2.blur(each, WORD, borderType=cv2.BORDER_CONSTANT) for each in cells)
    return np.asarray(np.maximum.reduce(cv2.split(cv2.min(rising, falling))))


def _groups(cells: Grid, chosen: Grid) -> Iterator[Box]:
    """Around each group of neighbouring cells that has a chosen one."""
    if chosen.any():
        _, labels, places, _ = cv2.connectedComponentsWithStats(cv2.dilate(cells.astype(np.uint8), SURROUNDINGS))
        for label in set(labels[chosen].tolist()):
            left, top, width, height, _ = places[label].tolist()
            yield Box.around(slice(top, top + height), slice(left, left + width), cells)


def _halved(image: Grid) -> Grid:
    height, width = image.shape[0] // 2, image.shape[1] // 2
    return cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
