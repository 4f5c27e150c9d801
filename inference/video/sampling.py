"""Picking the frames that stand for evenly spaced samples, so that as few as possible need decoding."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from inference.errors import VideoError
from inference.video.decoders import DecodingPlan, decode_plan
from inference.video.frames import Image
from inference.video.probing import PacketIndex

# A keyframe this near to a sample's middle, in intervals, stands for it, since it decodes without any other frame.
# On average that moves a boundary's error from 0.25 intervals to at most 0.27.
KEYFRAME_LEEWAY = 0.25

Times = NDArray[np.int64]  # in microseconds


@dataclass(frozen=True)
class SampledFrame:
    image: Image
    time_us: int
    samples: int  # how many consecutive samples it stands for


OnFrame = Callable[[SampledFrame], None]


def sample_times(duration_us: int, interval_us: int) -> Times:
    """The middle of each sample. Sample i stands for [i * interval, (i + 1) * interval)."""
    return np.arange(0, duration_us, interval_us) + interval_us // 2


def sample_frames(
    path: Path, index: PacketIndex, interval_us: int, height: int, leeway: float = KEYFRAME_LEEWAY
) -> Generator[SampledFrame, None, None]:
    """The frame on screen at each sample's middle, or a keyframe near it, once, shrunk to at most `height`."""
    return frames_at(path, index, moments_shown(index, interval_us, leeway), height)


def moments_shown(index: PacketIndex, interval_us: int, leeway: float = KEYFRAME_LEEWAY) -> Times:
    """Each sample's middle, or a keyframe near it."""
    times, keyframes = sample_times(index.duration_us, interval_us), keyframe_times(index)
    if not len(keyframes):
        return times
    closest = nearest(keyframes, times)
    return np.where(np.abs(closest - times) <= leeway * interval_us, closest, times)


def own_frames(index: PacketIndex, interval_us: int) -> Times:
    """When the frame of each sample appeared."""
    return frame_times(index, moments_shown(index, interval_us))


def keyframe_times(index: PacketIndex) -> Times:
    """There are none to use in a file whose frames carry no times."""
    return np.sort(index.time_us[index.is_keyframe & index.is_shown & index.is_timed])


def frame_times(index: PacketIndex, times: Times) -> Times:
    """When the frame that is on screen at each of these times appeared."""
    shown = np.sort(index.time_us[index.is_shown])
    return shown[np.searchsorted(shown, times, side="right") - 1]


def nearest(rising: Times, times: Times) -> Times:
    return rising[np.searchsorted((rising[:-1] + rising[1:]) / 2, times)]


def frames_at(path: Path, index: PacketIndex, times: Times, height: int) -> Generator[SampledFrame, None, None]:
    """The frames on screen at some rising times, which each count as a sample."""
    served, on_screen = 0, None
    with closing(decode_plan(path, _plan(index, times), height)) as pictures:
        for picture in pictures:
            if on_screen and picture.place > served:
                yield SampledFrame(on_screen.image, on_screen.time_us, picture.place - served)
                served = picture.place
            on_screen = picture
    if on_screen is None:
        raise VideoError(f"{path.name} has no frame that can be decoded.")
    if served < len(times):
        yield SampledFrame(on_screen.image, on_screen.time_us, len(times) - served)


def decoding_cost(index: PacketIndex, times: Times) -> int:
    """How many packets it takes to get the frames at some rising times."""
    return int(_plan(index, times).needed.sum())


def _plan(index: PacketIndex, times: Times) -> DecodingPlan:
    shown = np.flatnonzero(index.is_shown)
    shown = shown[np.argsort(index.time_us[shown], kind="stable")]
    if not index.is_timed:
        everything = np.ones_like(index.is_shown)
        return DecodingPlan(times, everything, everything, index.start_us, guessed_times=index.time_us[shown])
    # A packet without a time may be the second field of a wanted frame.
    wanted = ~index.is_shown
    wanted[shown[np.searchsorted(index.time_us[shown], times, side="right") - 1]] = True
    return DecodingPlan(times, wanted, _may_be_needed(index, wanted), index.start_us)


def _may_be_needed(index: PacketIndex, wanted: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The packets from each wanted one back to the keyframe that it builds on."""
    needed = np.zeros_like(wanted)
    keyframes = np.union1d([0], np.flatnonzero(index.is_keyframe))
    for packet in np.flatnonzero(wanted):
        group = np.searchsorted(keyframes, packet, side="right") - 1
        if group and index.time_us[packet] < index.time_us[keyframes[group]]:
            group -= 1  # in an open group of pictures, a frame shown before its keyframe uses the previous group
        needed[keyframes[group] : packet + 1] = True
    return needed
