"""From a video file to one feature vector per sample, computed once."""

from collections.abc import Generator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from inference.atomic import written_atomically
from inference.features.field_of_view import FieldOfView
from inference.features.patches import append_patches
from inference.features.spec import FeatureSpec
from inference.progress import Progress, silent, within
from inference.video.probing import index_packets
from inference.video.sampling import OnFrame, sample_frames, sample_times

FRAMES_PER_BATCH = 8  # more are no quicker on a CPU, and a GPU waits for the decoders either way
# Frames are shrunk to this many times the encoder's height, which leaves enough pixels after cropping.
CROP_HEADROOM = 2


def load_features(
    video: Path,
    content_hash: str,
    spec: FeatureSpec,
    cache_dir: Path,
    progress: Progress = silent,
    on_frame: OnFrame | None = None,
    *,
    with_patches: bool = False,
) -> NDArray[np.float16]:
    """Features [samples, D], from the cache if they are there. If not, `on_frame` sees each frame too.

    `with_patches` also leaves the patch tokens in the cache, for an encoder that has them.
    """
    file, patches_file = spec.cache_file(cache_dir, content_hash), spec.patches_file(cache_dir, content_hash)
    if with_patches and not patches_file.exists():
        with written_atomically(patches_file) as temporary, temporary.open("wb") as patches:
            features = _extract(video, spec, progress, on_frame, patches)
    else:
        with suppress(FileNotFoundError, EOFError, ValueError):  # a damaged entry is made again
            return np.asarray(np.load(file), dtype=np.float16)
        features = _extract(video, spec, progress, on_frame)
    with written_atomically(file) as temporary:
        np.save(temporary, features)
    return features


def cropped_frames(
    video: Path, interval_us: int, size: tuple[int, int], progress: Progress, on_frame: OnFrame | None = None
) -> Generator[tuple[NDArray[np.uint8], list[int]], None, None]:
    """Batches of sampled frames [N, height, width, 3], with the number of samples that each frame stands for."""
    index = index_packets(video, within(progress, 0, 0.02))
    field_of_view, done, total = FieldOfView(), 0, len(sample_times(index.duration_us, interval_us))
    with closing(sample_frames(video, index, interval_us, CROP_HEADROOM * size[0])) as frames:
        while batch := list(islice(frames, FRAMES_PER_BATCH)):
            if on_frame:
                for frame in batch:
                    on_frame(frame)
            yield field_of_view.crop([frame.image for frame in batch], *size), [frame.samples for frame in batch]
            done += sum(frame.samples for frame in batch)
            progress(0.02 + 0.98 * done / total, f"Looking at {video.name}")


def _extract(
    video: Path, spec: FeatureSpec, progress: Progress, on_frame: OnFrame | None, patches: IO[bytes] | None = None
) -> NDArray[np.float16]:
    progress(0, "Loading the encoder")
    from inference.features.encoder import (
        load_encoder,  # importing timm takes seconds, which a cache hit should not pay
    )

    encoder = load_encoder(spec.encoder, spec.height, spec.width)
    features, repeats = [], list[int]()
    size = encoder.height, encoder.width
    with closing(cropped_frames(video, spec.interval_us, size, progress, on_frame)) as batches:
        for views, samples in batches:
            if patches:
                encoded, tokens = encoder.encode_with_patches(views)
                append_patches(patches, tokens, samples)
            else:
                encoded = encoder.encode(views)
            features.append(encoded.astype(np.float16))
            repeats += samples
    return np.repeat(np.concatenate(features), repeats, axis=0)
