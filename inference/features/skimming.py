"""Rough features from a video's keyframes, which decode without any other frame, and making some of them exact."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from inference.errors import VideoError
from inference.features.cache import CacheEntry, VideoFeatures, save_array
from inference.features.extraction import encode_at
from inference.features.patches import replace_patches
from inference.progress import Progress, silent
from inference.video.probing import PacketIndex, index_packets
from inference.video.sampling import OnFrame, Times, frame_times, keyframe_times, moments_shown, nearest, own_frames

# In samples. Keyframes that come more often than this are thinned out, however long the labels are.
MAX_STRIDE = 4
# Of the frames of exact features. With the refining that follows, skimming more would save nothing.
MAX_SHARE = 0.6


def skim(
    source: Callable[[], Path], entry: CacheEntry, max_gap: int, progress: Progress, *, with_patches: bool
) -> VideoFeatures | None:
    """Features of frames at most `max_gap` samples apart, from the cache if they are there.

    None means that exact ones are called for. `source` gives the video, and is not called on a cache hit.
    """
    interval_us, cached = entry.spec.interval_us, entry.read(with_patches=with_patches)
    # Frames that are two samples apart may each be only half a sample from those that borrow them.
    leeway_us = max_gap * interval_us / 2 if max_gap > 1 else 0
    if cached and np.abs(cached.offsets_us).max() <= leeway_us:
        return cached
    if max_gap < 2 or (entry.read() and not entry.is_rough):  # exact features that lack only patches are kept
        return None
    index = _index(video := source(), entry.content_hash)
    own = own_frames(index, interval_us)
    if (times := skimmed_times(keyframe_times(index), own, interval_us, max_gap)) is None:
        return None
    store_rough(video, index, times, entry, progress, with_patches=with_patches)
    return entry.read(with_patches=with_patches)


def store_rough(
    video: Path,
    index: PacketIndex,
    times: Times,
    entry: CacheEntry,
    progress: Progress,
    on_frame: OnFrame | None = None,
    *,
    with_patches: bool,
) -> NDArray[np.float16]:
    """Encodes the frame at each of the times, one for each sample, in place of whatever the cache holds."""
    for file in entry.needed_files(with_patches=True):
        file.unlink(missing_ok=True)
    save_array(entry.offsets_file, frame_times(index, times) - own_frames(index, entry.spec.interval_us))
    patches_file = entry.patches_file if with_patches else None
    features = encode_at(video, index, times, entry.spec, patches_file, progress, on_frame)
    save_array(entry.features_file, features)
    return features


def skimmed_times(keyframes: Times, own: Times, interval_us: int, max_gap: int) -> Times | None:
    """The frame for each sample, given its own: a keyframe if one is near enough. None if that saves too little."""
    if not len(keyframes):
        return None
    stride_us = min(max_gap, MAX_STRIDE) * interval_us
    chosen = np.unique(nearest(keyframes, np.arange(0, own[-1] + stride_us, stride_us)))
    chosen = np.union1d(chosen, own[np.abs(nearest(chosen, own) - own) > max_gap * interval_us / 2])
    times = nearest(chosen, own)
    return times if len(np.unique(times)) <= MAX_SHARE * len(np.unique(own)) else None


def refine(video: Path, entry: CacheEntry, samples: NDArray[np.intp], progress: Progress = silent) -> None:
    """Gives some samples of the cached features, in rising order, their own frames."""
    cached = entry.read()
    if not (cached and len(samples := samples[cached.offsets_us[samples] != 0])):
        return
    index = _index(video, entry.content_hash)
    times = moments_shown(index, entry.spec.interval_us)[samples]
    # Where none of those frames can be decoded, the samples keep what they have borrowed.
    with TemporaryDirectory(prefix=".partial-", dir=entry.patches_file.parent) as folder, suppress(VideoError):
        patches_file = Path(folder, "patches") if entry.patches_file.exists() else None
        cached.features[samples] = encode_at(video, index, times, entry.spec, patches_file, progress)
        if patches_file:
            replace_patches(entry.patches_file, samples, patches_file)
        cached.offsets_us[samples] = 0
        save_array(entry.features_file, cached.features)
        save_array(entry.offsets_file, cached.offsets_us)


@lru_cache(maxsize=64)
def _index(video: Path, content_hash: str) -> PacketIndex:
    """Each round of refining would otherwise read the whole file once more."""
    return index_packets(video)
