"""Frames as the encoder takes them: cropped, in batches, and without those that have not changed."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.features.field_of_view import FieldOfView
from inference.progress import Progress
from inference.video.frames import Image
from inference.video.probing import PacketIndex
from inference.video.sampling import OnFrame, SampledFrame, Times, frames_at

# Frames are shrunk to this many times the encoder's height, which leaves enough pixels after cropping.
CROP_HEADROOM = 2
# A view has changed if any square of about a patch's size has, by more than compression does, of 255.
SQUARES, MAX_NOISE = (16, 9), 2


def frames_to_view(
    video: Path, index: PacketIndex, times: Times, height: int, progress: Progress, on_frame: OnFrame | None = None
) -> Generator[SampledFrame, None, None]:
    """The frames at some rising times, large enough for views of this height."""
    done = 0
    with closing(frames_at(video, index, times, CROP_HEADROOM * height)) as frames:
        for frame in frames:
            if on_frame:
                on_frame(frame)
            yield frame
            done += frame.samples
            progress(done / len(times), f"Looking at {video.name}")


def batches_of_views(
    frames: Iterable[SampledFrame], size: tuple[int, int], batch_size: int
) -> Iterator[tuple[NDArray[np.uint8], list[int]]]:
    """Batches [N, height, width, 3], with the number of samples that each view stands for."""
    field_of_view = FieldOfView()
    views = _without_repeats((field_of_view.crop([frame.image], *size)[0], frame.samples) for frame in frames)
    while batch := list(islice(views, batch_size)):
        yield np.stack([view for view, _ in batch]), [samples for _, samples in batch]


def _without_repeats(views: Iterator[tuple[Image, int]]) -> Iterator[tuple[Image, int]]:
    """Each is compared with the last one that was kept, so that a slow drift still counts."""
    kept, total = next(views)
    for view, samples in views:
        if cv2.resize(cv2.absdiff(view, kept), SQUARES, interpolation=cv2.INTER_AREA).max() > MAX_NOISE:
            yield kept, total
            kept, total = view, 0
        total += samples
    yield kept, total
