"""The frames that screening has looked at, and what the scene model says of them."""

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.progress import Progress
from inference.recording import Floats
from inference.screening import scene
from inference.screening.asking import odds_of_frames
from inference.screening.sketches import LENGTH, Sketches, sketch_of
from inference.video.sampling import SampledFrame, Times


class SeenFrames:
    """Frames go by their times. A small JPEG of each is kept, since it is not yet known which will be asked about."""

    def __init__(self) -> None:
        self._views: dict[int, NDArray[np.uint8]] = {}
        self._sketches: dict[int, Sketches] = {}
        self._answers: dict[int, float] = {}

    def add(self, frame: SampledFrame) -> None:
        self._views[frame.time_us] = cv2.imencode(".jpg", scene.view_of(frame.image), [cv2.IMWRITE_JPEG_QUALITY, 90])[1]
        self._sketches[frame.time_us] = sketch_of(frame.image)

    @property
    def times(self) -> Times:
        return np.array(sorted(self._views), np.int64)

    def sketches(self, times: Times) -> Sketches:
        return np.array([self._sketches[time] for time in times.tolist()], np.uint8).reshape(-1, LENGTH)

    def odds(self, features: Floats, progress: Progress) -> Floats:
        """The log odds that each frame is outside, in the order of `times`. No frame is asked about twice."""
        times, furthest = self.times, 0.0

        def ask(numbers: NDArray[np.intp]) -> Floats:
            nonlocal furthest
            new = [time for time in times[numbers].tolist() if time not in self._answers]
            for first in range(0, len(new), scene.VIEWS_PER_BATCH):
                batch = new[first : first + scene.VIEWS_PER_BATCH]
                progress(furthest := max(furthest, batch[0] / (times[-1] + 1)), "Looking for out-of-body video")
                views = np.array([cv2.imdecode(self._views[time], cv2.IMREAD_COLOR) for time in batch])
                self._answers.update(zip(batch, scene.odds_outside(views).tolist(), strict=True))
            return np.array([self._answers[time] for time in times[numbers].tolist()])

        # A frame that was asked about at an earlier call may now be grouped with one that is less suspicious.
        odds = odds_of_frames(features, ask)
        return np.maximum(odds, [self._answers.get(time, -np.inf) for time in times.tolist()])
