"""What events are learned from."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray

from inference.recording import UNLABELLED, Floats, Labels, Patches, runs

ABSENT, PRESENT = 0, 1  # and UNLABELLED, where nobody looked
MIN_CASES_OF_A_TYPE = 2  # whatever the limit on samples


@dataclass(frozen=True, eq=False)
class EventCase:
    """One case, with its parts joined in order."""

    name: str
    features: Floats  # [T, D]
    presence: Labels  # [types, T]
    patches: Patches | None = None


def learnable_types(presences: Sequence[Labels]) -> NDArray[np.bool_]:
    """[types]: those that somebody has seen both present and absent."""
    present, absent = (
        np.any([(each == state).any(axis=1) for each in presences], axis=0) for state in (PRESENT, ABSENT)
    )
    return np.asarray(present & absent)


def chosen_cases(presences: Sequence[Labels], max_samples: int) -> list[int]:
    """The types take turns to add a case that was reviewed for them, until the limit. Cases that show them go first."""
    order = np.random.default_rng(0).permutation(len(presences))
    states = np.array([presences[number].max(axis=1) for number in order])
    queues = [[*order[column == PRESENT], *order[column == ABSENT]] for column in states.T]
    chosen: set[int] = set()
    for turn, numbers in enumerate(zip_longest(*queues)):
        if turn >= MIN_CASES_OF_A_TYPE and sum(presences[number].shape[1] for number in chosen) >= max_samples:
            break
        chosen |= {int(number) for number in numbers if number is not None}
    return sorted(chosen)


def prevalence(presence: Labels) -> Floats:
    """[types]: the share of the reviewed samples that show each. It is never quite 0 or 1."""
    return np.asarray(((presence == PRESENT).sum(axis=1) + 0.5) / ((presence != UNLABELLED).sum(axis=1) + 1))


def briefest(presences: Sequence[Labels]) -> float:
    """The median length, in samples, of the type whose ranges are the shortest."""
    medians = []
    for rows in zip(*presences, strict=True):
        if lengths := [n for state, start, end in map(runs, rows) for n in (end - start)[state == PRESENT]]:
            medians.append(float(np.median(lengths)))
    return min(medians, default=1)
