"""How much of a library the costly steps see. These limits bound training's time, memory and disk."""

from collections.abc import Sequence

import numpy as np

from inference.hierarchy import level_nodes, relabelled
from inference.recording import UNLABELLED, LabelPath, Labels, typical_segment_length

# Labels that usually last longer than this say little about any one frame, and a patch network did not help them.
SHORT_US = 60_000_000
MIN_PATCH_SAMPLES, MAX_PATCH_SAMPLES = 500, 72_000  # fewer could only be memorised


def short_levels(timelines: Sequence[Labels], paths: Sequence[LabelPath], interval_us: int) -> list[int]:
    lengths = [typical_segment_length([relabelled(each, nodes) for each in timelines]) for nodes in level_nodes(paths)]
    return [level for level, length in enumerate(lengths) if length * interval_us < SHORT_US]


def patch_cases(timelines: Sequence[Labels]) -> set[int]:
    """Cases from all over the library up to the limit, and then any that show a label which those lack."""
    if sum(np.count_nonzero(timeline != UNLABELLED) for timeline in timelines) < MIN_PATCH_SAMPLES:
        return set()
    chosen, samples, met = set(), 0, {UNLABELLED}
    for number in np.random.default_rng(0).permutation(len(timelines)).tolist():
        labels = set(np.unique(timelines[number]).tolist())
        if samples < MAX_PATCH_SAMPLES or (labels - met and samples < 2 * MAX_PATCH_SAMPLES):
            chosen.add(number)
            samples, met = samples + len(timelines[number]), met | labels
    return chosen
