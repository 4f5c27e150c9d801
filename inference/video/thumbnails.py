"""A sheet of small pictures of a video, from frames that were decoded anyway if there are any."""

import math
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from PIL import Image

from inference.progress import Progress
from inference.video.probing import SECOND, index_packets
from inference.video.sampling import SampledFrame, sample_frames

MAX_THUMBNAILS = 200


@dataclass(frozen=True)
class SheetLayout:
    """Row by row. Each thumbnail was taken within one interval of the middle of its own, or else is black."""

    interval_us: int
    count: int
    width: int = 160
    height: int = 90
    columns: int = 10

    @classmethod
    def of(cls, duration_us: int) -> Self:
        interval = math.ceil(max(SECOND, min(5 * SECOND, duration_us / 30), duration_us / MAX_THUMBNAILS))
        return cls(interval, math.ceil(duration_us / interval))

    def middle_us(self, index: int) -> int:
        return index * self.interval_us + self.interval_us // 2

    def box(self, index: int) -> tuple[int, int, int, int]:
        row, column = divmod(index, self.columns)
        return column * self.width, row * self.height, (column + 1) * self.width, (row + 1) * self.height


class Sheet:
    """Fills up as it is given all of a video's samples in order. They may not be farther apart than its thumbnails."""

    def __init__(self, duration_us: int, sample_interval_us: int) -> None:
        self._layout = layout = SheetLayout.of(duration_us)
        self._sample_of = [min(layout.middle_us(n), duration_us - 1) // sample_interval_us for n in range(layout.count)]
        self._is_fine_enough = sample_interval_us <= layout.interval_us
        self._samples = self._filled = 0
        rows = math.ceil(layout.count / layout.columns)
        self.image = Image.new("RGB", (layout.columns * layout.width, rows * layout.height))

    @property
    def is_full(self) -> bool:
        return self._filled == self._layout.count

    def add(self, frame: SampledFrame) -> None:
        layout = self._layout
        self._samples += frame.samples
        while self._is_fine_enough and not self.is_full and self._sample_of[self._filled] < self._samples:
            # What is out of body is blacked out by its place, so a frame that stayed on screen must not stand in.
            if abs(frame.time_us - layout.middle_us(self._filled)) <= layout.interval_us:
                small = Image.fromarray(frame.image).resize((layout.width, layout.height), Image.Resampling.BOX)
                self.image.paste(small, layout.box(self._filled))
            self._filled += 1


def decode_sheet(video: Path, progress: Progress) -> Sheet:
    """Where nothing else decodes the video. Any keyframe in a thumbnail's interval will do."""
    index = index_packets(video)
    layout = SheetLayout.of(index.duration_us)
    sheet = Sheet(index.duration_us, layout.interval_us)
    with closing(sample_frames(video, index, layout.interval_us, layout.height, leeway=0.5)) as frames:
        for number, frame in enumerate(frames):
            progress(number / layout.count, f"Making thumbnails of {video.name}")
            sheet.add(frame)
    return sheet
