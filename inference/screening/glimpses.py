"""A second look at video as it is cut, for glimpses of the outside that fell between two samples."""

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from inference.screening import scene
from inference.screening.findings import Findings, Stretch
from inference.screening.odds import DOUBTFUL, OUTSIDE, confidence, is_plain
from inference.screening.sketches import LENGTH, POINTS, Sketches, sketch_of, unlikeness
from inference.video.frames import fitted
from inference.video.probing import SECOND

NEARBY_US = 10 * SECOND  # only samples this near to a frame vouch for it
ANSWERS_KEPT = 128
DOUBTFUL_REACH = 0.4  # of the unlikeness within which a plain answer holds
WARY_US = SECOND  # for so long after a frame that is outside, doubtful ones are too
PICTURE_LIMIT = (448, 448)


class GlimpseWatch:
    """Sketches every frame, and asks the scene model about each that is unlike all those it knows."""

    def __init__(self, findings: Findings | None = None) -> None:
        self.stretches: list[Stretch] = []
        self._findings = findings
        self._asked, self._answers = np.empty((0, LENGTH), np.uint8), np.empty(0)
        self._to_points, self._to_picture = VideoReformatter(), VideoReformatter()

    def is_outside(self, frame: av.VideoFrame, time_us: int) -> bool:
        """Give it every frame in turn, upright, before any text is covered."""
        points = self._to_points.reformat(frame, *POINTS, "rgb24", interpolation="POINT", threads=1)
        sketch = sketch_of(np.asarray(points.to_ndarray(), np.uint8))
        if self._is_like_a_sample(sketch, time_us):
            return False
        odds = self._odds(frame, sketch)
        is_wary = bool(self.stretches) and time_us - self.stretches[-1].end_us < WARY_US
        if odds <= (DOUBTFUL if is_wary else OUTSIDE):
            return False
        so_far = self.stretches.pop() if is_wary else Stretch(time_us, time_us, 0)
        self.stretches.append(Stretch(so_far.start_us, time_us + 1, max(so_far.confidence, confidence(odds))))
        return True

    def _is_like_a_sample(self, sketch: Sketches, time_us: int) -> bool:
        if self._findings is None:
            return False
        first, last = np.searchsorted(self._findings.inside_times_us, [time_us - NEARBY_US, time_us + NEARBY_US])
        return bool((unlikeness(sketch, self._findings.inside_sketches[first:last]) < 1).any())

    def _odds(self, frame: av.VideoFrame, sketch: Sketches) -> float:
        holds = unlikeness(sketch, self._asked) < np.where(is_plain(self._answers), 1, DOUBTFUL_REACH)
        if holds.any():
            return float(self._answers[holds].max())
        size = fitted((frame.width, frame.height), PICTURE_LIMIT)
        picture = self._to_picture.reformat(frame, *size, "rgb24", interpolation="AREA", threads=1)
        odds = float(scene.odds_outside(scene.view_of(np.asarray(picture.to_ndarray(), np.uint8))[None])[0])
        self._asked = np.vstack([self._asked, sketch])[-ANSWERS_KEPT:]
        self._answers = np.append(self._answers, odds)[-ANSWERS_KEPT:]
        return odds
