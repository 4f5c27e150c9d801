"""The frames of a clip as they leave: of one size, and with what is hidden or covered blacked out."""

from collections.abc import Iterator
from itertools import pairwise

import av
import numpy as np

from annotations.segments import SECOND
from indexer.media.second_look import REACH_US, SecondLook
from indexer.media.shots import Filters, Shot, lasting, upright_frames
from inference.screening.covers import Box, paint
from inference.video.frames import Size

_BLACK = (16, 128, 128)  # in each plane


class Canvas:
    def __init__(self, size: Size) -> None:
        self.size = width, height = size
        self._black = av.VideoFrame.from_ndarray(np.zeros((height, width, 3), np.uint8)).reformat(format="yuv420p")

    def pictures(self, shot: Shot, look: SecondLook | None) -> Iterator[tuple[av.VideoFrame, int]]:
        """Each frame as it may be shown, and for how long. The lengths add up to the shot's exactly."""
        span = shot.span
        if shot.file is None:
            times = [*range(span.start_us, span.end_us, SECOND), span.end_us]
            yield from ((self._black, end_us - start_us) for start_us, end_us in pairwise(times))
            return
        frames = look.after(upright_frames(shot, self.size, REACH_US)) if look else upright_frames(shot, self.size)
        centred = None
        for (frame, start_us, end_us), length_us in lasting(span, frames):
            if not shot.shows(start_us, end_us) or (look and look.hides(start_us, end_us)):
                yield self._black, length_us
            else:
                _paint(frame, shot.covered(start_us, end_us, look.covers if look else []))
                centred = centred or Filters(frame, ("pad", "{}:{}:-1:-1".format(*self.size)))
                yield frame if (frame.width, frame.height) == self.size else centred(frame), length_us


def _paint(frame: av.VideoFrame, boxes: list[Box]) -> None:
    if boxes:
        frame.make_writable()  # the decoder may still build on it
        for plane, black in zip(frame.planes, _BLACK, strict=True):
            rows = np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, plane.line_size)
            paint(rows[:, : plane.width], boxes, black)
