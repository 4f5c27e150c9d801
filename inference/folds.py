"""Splitting by case, so that no patient is on both sides."""

from collections.abc import Sequence
from typing import TypeVar

from inference.recording import UNLABELLED, Recording

Case = TypeVar("Case")


def with_labels(recordings: Sequence[Recording]) -> list[Recording]:
    return [recording for recording in recordings if (recording.labels != UNLABELLED).any()]


def split(recordings: Sequence[Case], max_folds: int) -> list[tuple[list[Case], list[Case]]]:
    """(training, held out) for each fold. Every case is held out once; a single case gives no folds."""
    count = min(max_folds, len(recordings))
    held_out = [list(recordings[fold::count]) for fold in range(count)] if count > 1 else []
    return [([recording for recording in recordings if recording not in fold], fold) for fold in held_out]
