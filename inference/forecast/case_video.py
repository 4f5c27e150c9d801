"""A case's pictures, fetched by the second."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from inference.recording import Recording
from inference.screening.covers import Cover, boxes_during, paint
from inference.video.frames import FrameReader, Image, fitted
from inference.video.probing import SECOND, open_video


@dataclass(frozen=True)
class VideoPart:
    """One video file, and its place in case time."""

    path: Path
    start_us: int
    end_us: int
    first_timestamp_us: int = 0
    covers: Sequence[Cover] = ()


@dataclass(frozen=True, eq=False)
class CaseVideo:
    recording: Recording
    parts: Sequence[VideoPart]
    usable: NDArray[np.bool_]  # [T]: the seconds that have a label and a picture, and are not out of body
    id: int = 0  # tells it from other cases, whatever they are called later
    twins: Sequence[int] = ()  # the ids of other cases that have any of its videos

    def frames(self, seconds: Sequence[int], size: tuple[int, int]) -> NDArray[np.uint8]:
        """[N, height, width, 3]: what is on screen at each second, with text covered and bars if its shape differs."""
        found: dict[int, Image] = {}
        for part in self.parts:
            if wanted := sorted({second for second in seconds if part.start_us <= second * SECOND < part.end_us}):
                times = [second * SECOND - part.start_us for second in wanted]
                found |= zip(wanted, _letterboxed(part, times, *size), strict=True)
        return np.stack([found[second] for second in seconds])


def _letterboxed(part: VideoPart, times_us: Sequence[int], height: int, width: int) -> Iterator[Image]:
    with open_video(part.path) as (container, stream):
        reader = FrameReader(container, stream, part.first_timestamp_us)
        for time_us, frame in zip(times_us, reader.frames_at(times_us), strict=True):
            columns, rows = fitted(reader.size_of(frame), (width, height))
            top, left = (height - rows) // 2, (width - columns) // 2
            image = np.zeros((height, width, 3), np.uint8)
            picture = image[top : top + rows, left : left + columns]
            picture[:] = reader.image_of(frame, (columns, rows))
            paint(picture, boxes_during(part.covers, time_us, time_us + 1))
            yield image
