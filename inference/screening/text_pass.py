"""Finding the text in a whole video, mostly in frames that are decoded anyway."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

from inference.progress import Progress, silent
from inference.screening.covers import Cover, without
from inference.screening.text import MAX_SIDE, TextFinder
from inference.video.probing import SECOND, index_packets
from inference.video.sampling import SampledFrame, sample_frames

# Raise this with any change that alters what is found, so that videos are screened again.
VERSION = 1
# The samples are too small for fine print. What stays for long is looked for in larger keyframes, this far apart.
CLOSE_LOOK_US = 45 * SECOND
MIN_CLOSE_LOOKS = 3


class TextPass:
    def __init__(self, video: Path) -> None:
        self._video = video
        self._finder = TextFinder()

    def add(self, frame: SampledFrame) -> None:
        """Give it every sample in turn."""
        self._finder.look(frame.image, frame.time_us)

    def covers(self, progress: Progress = silent) -> list[Cover]:
        index = index_packets(self._video)
        interval_us = max(min(CLOSE_LOOK_US, index.duration_us // MIN_CLOSE_LOOKS), SECOND)
        sampled, close = self._finder.covers, TextFinder(only_steady=True)
        with closing(sample_frames(self._video, index, interval_us, MAX_SIDE * 9 // 16, leeway=0.5)) as frames:
            for frame in frames:
                progress(frame.time_us / index.duration_us, "Looking for text")
                close.look(frame.image, frame.time_us)
        covers = sampled + [cover for cover in close.covers if without([cover], sampled)]
        return [replace(cover, end_us=min(cover.end_us, index.duration_us)) for cover in covers]
