"""What a case's events, up to each moment and no further, say about it."""

from collections.abc import Mapping, Sequence

import numpy as np

from inference.recording import Floats, Labels, Recording

FADE_SECONDS = (1, 15, 120)


def event_types_of(recordings: Sequence[Recording]) -> Labels:
    return np.array(sorted({kind for each in recordings for kind, seconds in each.events.items() if len(seconds)}), int)


def event_cues(events: Mapping[int, Labels], types: Labels, moments: Labels) -> Floats:
    """For each type, how lately it was under way and for how long in all. All are 0 until it first happens."""
    cues = np.zeros((len(moments), len(types), len(FADE_SECONDS) + 1), np.float32)
    for column, kind in enumerate(types.tolist()):
        seconds = np.append(-np.inf, events.get(kind, []))
        so_far = np.searchsorted(seconds, moments, side="right") - 1
        cues[:, column, :-1] = np.exp((seconds[so_far] - moments)[:, None] / FADE_SECONDS)
        cues[:, column, -1] = np.log1p(so_far) / 8
    return cues.reshape(len(moments), len(types) * cues.shape[2])
