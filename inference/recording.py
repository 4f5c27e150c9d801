"""What the models learn from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Labels = NDArray[np.integer]  # one index into the label paths for each sample
LabelPath = tuple[str, ...]  # such as (phase, task, action)

UNLABELLED = -1


class Patches(Protocol):
    """The encoder's tokens for every patch of a case's frames. They are too many to hold in memory."""

    frame_of_sample: NDArray[np.intp]  # [T]; a frame that stays on screen for several samples is there once

    def __getitem__(self, frames: NDArray[np.intp]) -> NDArray[np.float32]:
        """[N, tokens, D]"""


@dataclass(frozen=True, eq=False)
class Recording:
    """One case, with its parts joined in order."""

    name: str
    features: Floats  # [T, D]
    labels: Labels  # [T]
    patches: Patches | None = None
    events: Mapping[int, Labels] = field(default_factory=dict)  # for each type, the rising samples that it covers


def runs(labels: Labels) -> tuple[Labels, NDArray[np.intp], NDArray[np.intp]]:
    """The label, start and end (exclusive) of each stretch of equal labels."""
    starts = np.flatnonzero(np.diff(labels, prepend=labels[:1] - 1))
    return labels[starts], starts, np.append(starts[1:], len(labels))[: len(starts)]


def typical_segment_length(timelines: Sequence[Labels]) -> float:
    """The median length of a segment, in samples."""
    return float(np.median(segment_lengths(timelines)[1]))


def segment_lengths(timelines: Sequence[Labels]) -> tuple[Labels, Labels]:
    """The label and length of every segment. A gap does not split a segment."""
    labels, starts, ends = np.hstack([runs(timeline[timeline != UNLABELLED]) for timeline in timelines])
    return labels, ends - starts
