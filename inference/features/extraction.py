"""From a video file to one feature vector per sample, computed once."""

from collections.abc import Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from inference.atomic import written_atomically
from inference.features.cache import CacheEntry, save_array
from inference.features.patches import append_patches
from inference.features.spec import FeatureSpec
from inference.features.views import batches_of_views, frames_to_view
from inference.progress import Progress, silent, within
from inference.video.probing import PacketIndex, index_packets
from inference.video.sampling import OnFrame, SampledFrame, Times, moments_shown

if TYPE_CHECKING:
    from inference.features.encoder import Encoder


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
    """Exact features [samples, D], from the cache if they are there. If not, `on_frame` sees each frame too.

    `with_patches` also leaves the patch tokens in the cache, for an encoder that has them.
    """
    entry = CacheEntry(spec, cache_dir, content_hash)
    if not entry.is_rough and (cached := entry.read(with_patches=with_patches)):
        return cached.features
    # Rough features are not built on, so that a model learns the same whatever was done with a video before.
    with_patches |= entry.is_rough and entry.patches_file.exists()
    index = index_packets(video, within(progress, 0, 0.02))
    times, patches_file = moments_shown(index, spec.interval_us), entry.patches_file if with_patches else None
    features = encode_at(video, index, times, spec, patches_file, within(progress, 0.02, 1), on_frame)
    save_array(entry.features_file, features)
    entry.offsets_file.unlink(missing_ok=True)
    return features


def encode_at(
    video: Path,
    index: PacketIndex,
    times: Times,
    spec: FeatureSpec,
    patches_file: Path | None,
    progress: Progress,
    on_frame: OnFrame | None = None,
) -> NDArray[np.float16]:
    """A row for each of some rising times. Given a file, this writes their patch tokens to it."""
    progress(0, "Loading the encoder")
    with closing(frames_to_view(video, index, times, _encoder(spec).height, progress, on_frame)) as frames:
        return encode_frames(frames, spec, patches_file)


def encode_frames(
    frames: Iterable[SampledFrame], spec: FeatureSpec, patches_file: Path | None = None
) -> NDArray[np.float16]:
    """A row for each sample that they stand for."""
    encoder, features, repeats = _encoder(spec), [], list[int]()
    with ExitStack() as stack:
        patches = patches_file and stack.enter_context(stack.enter_context(written_atomically(patches_file)).open("wb"))
        for views, samples in batches_of_views(frames, (encoder.height, encoder.width), encoder.frames_per_batch):
            if patches:
                encoded, tokens = encoder.encode_with_patches(views)
                append_patches(patches, tokens, samples)
            else:
                encoded = encoder.encode(views)
            features.append(encoded.astype(np.float16))
            repeats += samples
    return np.repeat(np.concatenate(features), repeats, axis=0)


def _encoder(spec: FeatureSpec) -> "Encoder":
    from inference.features.encoder import load_encoder  # importing timm takes seconds, which a cache hit is spared

    return load_encoder(spec.encoder, spec.height, spec.width)
