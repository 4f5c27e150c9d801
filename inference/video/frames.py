"""Frames as a player shows them: timed from the first, upright, and with square pixels.

Everything that looks at pictures reads them here, so that models, forecasts, stills and clips agree.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from heapq import heappop, heappush
from itertools import chain

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream
from numpy.typing import NDArray

from inference.errors import VideoError
from inference.video.probing import SECOND, frames_in, is_timed, microseconds, packets_of

# Containers round their timestamps. A frame that is due within this of a moment counts as on screen at it.
ROUNDING_US = 1000
# Decoding this far is quicker than going back to a keyframe.
NEARBY_US = 6 * SECOND
MAX_REORDERED_FRAMES = 16

Image = NDArray[np.uint8]  # RGB, [height, width, 3]
Size = tuple[int, int]  # width, height
Timed = Iterator[tuple[av.VideoFrame, int]]


@dataclass(frozen=True)
class ShownFrame:
    frame: av.VideoFrame
    start_us: int
    end_us: int | None  # the last frame stays on screen


class FrameReader:
    """Reads one open video, whose first frame has the timestamp `start_us`."""

    def __init__(self, container: InputContainer, stream: VideoStream, start_us: int = 0) -> None:
        self._container, self._stream, self._start_us = container, stream, start_us
        self._reformatter = VideoReformatter()
        stream.thread_type = "AUTO"

    def time_of(self, frame: av.VideoFrame) -> int | None:
        return None if frame.pts is None else int(microseconds(frame.pts, self._stream)) - self._start_us

    def size_of(self, frame: av.VideoFrame, scale: Fraction = Fraction(1)) -> Size:
        """Upright and with square pixels."""
        width = frame.width * (self._stream.sample_aspect_ratio or 1)
        return _turned((round(width * scale), round(frame.height * scale)), frame)

    def image_of(self, frame: av.VideoFrame, size: Size) -> Image:
        """Upright, and stretched to this size."""
        rgb = self._reformatter.reformat(frame, *_turned(size, frame), "rgb24", interpolation="AREA", threads=1)
        return np.ascontiguousarray(np.rot90(rgb.to_ndarray(), quarter_turns(frame)), dtype=np.uint8)

    def play_from(self, time_us: int) -> Iterator[ShownFrame]:
        """The frame that is on screen at a time, and all that follow."""
        frames = self._decode_from(time_us)
        shown, since_us = next(frames)
        for frame, next_us in frames:
            if next_us >= max(time_us, since_us) + ROUNDING_US:
                yield ShownFrame(shown, since_us, next_us)
            shown, since_us = frame, next_us
        yield ShownFrame(shown, since_us, None)

    def frames_at(self, times_us: Iterable[int]) -> Iterator[av.VideoFrame]:
        """The frame that is on screen at each of some rising times."""
        shown = None
        for time_us in times_us:
            if shown is None or (shown.end_us is not None and time_us - shown.end_us > NEARBY_US):
                playing = self.play_from(time_us)
                shown = next(playing)
            while shown.end_us is not None and shown.end_us < time_us + ROUNDING_US:
                shown = next(playing)
            yield shown.frame

    def _decode_from(self, time_us: int) -> Timed:
        """Frames with their times, from one at or before this time, or else from the first."""
        for timestamp_us in _ever_earlier(time_us + self._start_us):
            timed = self._seek(timestamp_us)
            if (first := next(timed, None)) and first[1] < time_us + ROUNDING_US:
                break
        if first is None:
            raise VideoError("The video has no frame that can be decoded.")
        return chain([first], timed)

    def _seek(self, timestamp_us: int) -> Timed:
        container, stream = self._container, self._stream
        assert stream.time_base
        container.seek(int(Fraction(timestamp_us, SECOND) / stream.time_base), stream=stream)
        frames = (f for packet in chain(packets_of(container, stream), [None]) for f in frames_in(packet, stream))
        timed = ((frame, time_us) for frame in frames if (time_us := self.time_of(frame)) is not None)
        return timed if is_timed(container) else _with_rising_times(timed)


def quarter_turns(frame: av.VideoFrame) -> int:
    """How often, from 0 to 3, its file asks for a frame to be turned anticlockwise."""
    return round(frame.rotation / 90) % 4


def fitted(size: Size, limit: Size, multiple: int = 1) -> Size:
    """The largest size of the same shape that is within the limit."""
    scale = min(limit[0] / size[0], limit[1] / size[1])
    width, height = (max(round(side * scale / multiple), 1) * multiple for side in size)
    return width, height


def _turned(size: Size, frame: av.VideoFrame) -> Size:
    return (size[1], size[0]) if quarter_turns(frame) % 2 else size


def _with_rising_times(timed: Timed) -> Timed:
    """Guessed times follow the order in which frames are stored, which is not that in which they are shown."""
    frames = deque[av.VideoFrame]()
    times: list[int] = []
    for frame, time_us in timed:
        frames.append(frame)
        heappush(times, time_us)
        if len(frames) > MAX_REORDERED_FRAMES:
            yield frames.popleft(), heappop(times)
    yield from zip(frames, sorted(times), strict=True)


def _ever_earlier(timestamp_us: int) -> Iterator[int]:
    """A seek can land late: in an open group of pictures, a gradual refresh, or a container without an index."""
    step_us = SECOND
    while timestamp_us > 0:
        yield timestamp_us
        timestamp_us, step_us = timestamp_us - step_us, 2 * step_us
    yield 0
