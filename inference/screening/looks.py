"""Which frames screening looks at: keyframes wherever they are enough, and each sample's own frame elsewhere."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from inference.recording import Floats
from inference.screening.odds import DOUBTFUL, PLAINLY_OUTSIDE
from inference.video.probing import PacketIndex
from inference.video.sampling import Times, decoding_cost, keyframe_times, moments_shown

LEEWAY = 1  # in samples: how far from a keyframe a sample may be, and still take it for its own
WORTHWHILE = 2  # keyframes are used only if they save this many times the decoding
# A frame that shows another scene cannot build on those before it, and so is larger than all of the last few.
RECENT_FRAMES, JUMP = 12, 1.5
LEAST_VARIETY = 1.1  # frames that are more even than this are padded to a fixed rate, and their sizes tell nothing
EARLY = 0.9  # a keyframe that comes within this share of the usual distance marks a change of scene


def first_looks(index: PacketIndex, interval_us: int) -> Times:
    """The moment to look at for each sample."""
    own = moments_shown(index, interval_us)
    if len(keyframes := keyframe_times(index)) < 2:
        return own
    is_calm = np.append(False, _calm_after(index, keyframes))[np.searchsorted(keyframes, own, side="right")]
    is_calm[-1] = False  # no later frame would tell that the scope has drifted out at the end
    looks = np.where(is_calm, moments_shown(index, interval_us, LEEWAY), own)
    return looks if WORTHWHILE * decoding_cost(index, looks) < decoding_cost(index, own) else own


def needs_own_look(own: Times, seen: Times, odds: Floats) -> NDArray[np.bool_]:
    """For each sample: whether its frame lies between two that were seen and that leave any doubt about it."""
    after = np.searchsorted(seen, own)
    ends = odds[np.clip([after - 1, after], 0, len(seen) - 1)]
    is_settled = (ends < DOUBTFUL).all(axis=0) | (ends > PLAINLY_OUTSIDE).all(axis=0)
    return np.asarray(~is_settled & ~np.isin(own, seen))


def _calm_after(index: PacketIndex, keyframes: Times) -> NDArray[np.bool_]:
    """For each keyframe: whether the sizes of the frames that follow it show that the scene stays the same."""
    between = index.is_shown & ~index.is_keyframe & (index.time_us > keyframes[0])
    sizes, group = index.size[between], np.searchsorted(keyframes, index.time_us[between]) - 1
    # The first frames have none before them, and are compared with the usual ones.
    earlier = np.pad(sizes, (RECENT_FRAMES, 0), constant_values=np.percentile(sizes, 90) if len(sizes) else 0)
    jumps = sizes > JUMP * sliding_window_view(earlier, RECENT_FRAMES)[:-1].max(axis=1)
    largest, smallest = np.zeros(len(keyframes)), np.full(len(keyframes), np.inf)
    np.maximum.at(largest, group, sizes)
    np.minimum.at(smallest, group, sizes)
    distances = np.diff(keyframes)
    is_calm = (largest > LEAST_VARIETY * smallest) & np.append(distances > EARLY * np.median(distances), True)
    is_calm[group[jumps]] = False
    return np.asarray(is_calm)
