"""Cropped frames on disk, decoded once and then read for as many epochs as it takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from inference.atomic import written_atomically
from inference.features.encoder import Encoder
from inference.features.views import batches_of_views, frames_to_view
from inference.progress import Progress, within
from inference.recording import Floats
from inference.video.probing import index_packets
from inference.video.sampling import moments_shown

FRAMES_PER_BATCH = 64


@dataclass(frozen=True, eq=False)
class Frames:
    """One case's frames. One that stays on screen for several samples is kept once."""

    images: NDArray[np.uint8]  # [N, height, width, 3], mapped from disk
    of_sample: NDArray[np.intp]  # [T]

    def encode(self, encoder: Encoder, progress: Progress) -> Floats:
        features = []
        for start in range(0, len(self.images), FRAMES_PER_BATCH):
            progress(start / len(self.images), "Encoding with the fine-tuned encoder")
            features.append(encoder.encode(np.array(self.images[start : start + FRAMES_PER_BATCH])))
        return np.concatenate(features)[self.of_sample]


def store_frames(
    videos: Sequence[Path], folder: Path, interval_us: int, size: tuple[int, int], progress: Progress
) -> Frames:
    """Decodes a case's parts into `folder`, unless an earlier attempt has."""
    if not folder.exists():
        with written_atomically(folder) as draft:
            draft.mkdir()
            repeats: list[int] = []
            with (draft / "images").open("wb") as file:
                for number, video in enumerate(videos):
                    share = within(progress, number / len(videos), (number + 1) / len(videos))
                    index = index_packets(video)
                    frames = frames_to_view(video, index, moments_shown(index, interval_us), size[0], share)
                    for images, samples in batches_of_views(frames, size, FRAMES_PER_BATCH):
                        file.write(images.tobytes())
                        repeats += samples
            np.save(draft / "repeats.npy", repeats)
    counts = np.load(folder / "repeats.npy")
    images = np.memmap(folder / "images", np.uint8, "r", shape=(len(counts), *size, 3))
    return Frames(images, np.repeat(np.arange(len(counts)), counts))


class FramePool:
    """Several cases' frames by sample number, counting through the cases in turn."""

    def __init__(self, cases: Sequence[Frames]) -> None:
        self._cases = cases
        self._owners = np.repeat(np.arange(len(cases)), [len(case.of_sample) for case in cases])
        self._frames = np.concatenate([case.of_sample for case in cases])

    def __getitem__(self, samples: Tensor) -> Tensor:
        places = zip(self._owners[samples.numpy()], self._frames[samples.numpy()], strict=True)
        return torch.from_numpy(np.stack([self._cases[owner].images[frame] for owner, frame in places]))
