"""Following text through a video: where each line is, and from when to when."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inference.screening.covers import Box, Cover
from inference.screening.text_detector import all_lines, lines_in
from inference.screening.text_strokes import StrokeWatch
from inference.video.frames import Image
from inference.video.probing import SECOND

MAX_SIDE = 960  # larger pictures are shrunk to this before they are looked at
MARGIN_US = SECOND  # for text that fades in and out, or is briefly lost against its background
UNCHANGED = 0.6  # the correlation of a line's edges with those that it had when it was detected
PATIENCE_US = SECOND // 2  # a line that keeps changing is shown to the detector no more often than this
MOSTLY = 0.85  # of a box's area
ENDLESS_US = 2**62


@dataclass(eq=False)
class _Line:
    box: Box
    start_us: int
    edges: NDArray[np.float32]
    detected_us: int


class TextFinder:
    """Is shown some of a video's frames in order. Each cover reaches back to a look without its text, and on to one."""

    def __init__(self, *, only_steady: bool = False) -> None:
        self._strokes = StrokeWatch(only_steady)
        self._looks_us = deque[int](maxlen=3)  # strokes only count as steady at the second look that has them
        self._present: list[_Line] = []
        self._gone: list[Cover] = []
        self._searched_us: int | None = None

    @property
    def settled_us(self) -> int:
        """No cover that is still to be found will start before this."""
        return self._looks_us[max(len(self._looks_us) - 2, 0)] - MARGIN_US

    @property
    def covers(self) -> list[Cover]:
        """Those of text that was there at the last look have no end yet."""
        return self._gone + [Cover(line.box, line.start_us, ENDLESS_US) for line in self._present]

    def look(self, image: Image, time_us: int, known: Sequence[Box] = ()) -> None:
        """Text that is `known` to be here is followed like any other, but is no reason to search the picture."""
        self._looks_us.append(time_us)
        for line in list(self._present):
            self._follow(line, image)
        for suspect, scale in self._strokes.suspects(image, self._boxes):
            if _is_inside(suspect, self._boxes):
                continue
            found = lines_in(image, suspect, scale)
            if any(not _is_inside(box, [*self._boxes, *known]) for box in found):
                # Text seldom comes alone, and the rest may be too faint to have been suspected.
                found += self._search(image)
            self._note(found, image)

    def _search(self, image: Image) -> list[Box]:
        now_us = self._looks_us[-1]
        is_due, self._searched_us = self._searched_us != now_us, now_us
        return all_lines(image) if is_due else []

    @property
    def _boxes(self) -> list[Box]:
        return [line.box for line in self._present]

    def _follow(self, line: _Line, image: Image) -> None:
        now_us = self._looks_us[-1]
        if now_us - line.detected_us < PATIENCE_US or _correlation(line.edges, _edges(image, line.box)) >= UNCHANGED:
            return
        self._note(lines_in(image, line.box.grown(0.02, 0.01)), image)
        if line.detected_us < now_us:
            self._present.remove(line)
            self._gone.append(Cover(line.box, line.start_us, now_us + MARGIN_US))

    def _note(self, boxes: Sequence[Box], image: Image) -> None:
        now_us, start_us = self._looks_us[-1], max(self._looks_us[0] - MARGIN_US, 0)
        for box in boxes:
            if line := next((line for line in self._present if _is_same_line(box, line.box)), None):
                line.box |= box
                line.edges, line.detected_us = _edges(image, line.box), now_us
            else:
                self._present.append(_Line(box, start_us, _edges(image, box), now_us))


def _is_inside(box: Box, others: Sequence[Box]) -> bool:
    return any((box & other).area >= MOSTLY * box.area for other in others)


def _is_same_line(one: Box, other: Box) -> bool:
    """They overlap, and lie along each other so well that one box around both covers little else."""
    shared = (one & other).area
    return shared > 0 and one.area + other.area - shared >= MOSTLY * (one | other).area


def _edges(image: Image, box: Box) -> NDArray[np.float32]:
    return np.diff(image[box.pixels(image)].astype(np.float32), axis=1).ravel()


def _correlation(one: NDArray[np.float32], other: NDArray[np.float32]) -> float:
    return float(one @ other / (np.sqrt((one @ one) * (other @ other)) + 1))
