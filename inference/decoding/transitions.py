"""How long labels last and what follows them, learned from labelled timelines."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from inference.hierarchy import shared_levels
from inference.recording import UNLABELLED, Floats, LabelPath, Labels, runs, typical_segment_length

# The chance that a recording starts, or ends, somewhere that no training case did.
UNUSUAL_END = 0.2


@dataclass(frozen=True, eq=False)
class Transitions:
    """A Markov chain over label paths. Every entry is positive, so any timeline is possible."""

    first: Floats  # [K]
    step: Floats  # [K, K], from one sample to the next; what a row lacks of 1 is the chance of ending there
    last: Floats  # [K]

    @classmethod
    def indifferent(cls, paths: int) -> Self:
        """Any path may follow any other, so decoding leaves each sample's best guess as it is."""
        return cls(np.full(paths, 1 / paths), np.full((paths, paths), 1 / (paths + 1)), np.full(paths, 1 / paths))

    def with_ends_trusted(self, trust: float) -> Self:
        """At 1, a recording starts and ends as the training cases did; at 0, anywhere."""
        anywhere = (1 - trust) / len(self.first)
        return replace(self, first=trust * self.first + anywhere, last=trust * self.last + anywhere)


def learn_transitions(timelines: Sequence[Labels], paths: Sequence[LabelPath], smoothing: float) -> Transitions:
    """`smoothing` is the number of imagined departures from each path, spread over all the others."""
    size = len(paths)
    changes = np.zeros((size, size))
    segments, samples, firsts, lasts = np.zeros((4, size))
    for timeline in timelines:
        labels, starts, ends = runs(timeline[timeline != UNLABELLED])
        np.add.at(changes, (labels[:-1], labels[1:]), 1)
        np.add.at(segments, labels, 1)
        np.add.at(samples, labels, ends - starts)
        firsts[labels[0]] += 1
        lasts[labels[-1]] += 1

    # One imagined segment of the usual length steadies the durations of rare paths.
    leave = (segments + 1) / (samples + typical_segment_length(timelines) + 1)
    follows = (changes + smoothing * _plausible_changes(changes, segments, paths)) / (segments + smoothing)[:, None]
    first, last = ((1 - UNUSUAL_END) * count / len(timelines) + UNUSUAL_END / size for count in (firsts, lasts))
    return Transitions(first, np.diag(1 - leave) + leave[:, None] * follows, last)


def _plausible_changes(changes: Floats, segments: Floats, paths: Sequence[LabelPath]) -> Floats:
    """Where a change that was never seen would go: to a common path, and as far up the hierarchy as changes go."""
    shared = shared_levels(paths)
    popularity = (segments + 0.5) * ~np.eye(len(paths), dtype=bool)
    plausible = np.zeros_like(changes)
    for depth in np.unique(shared):
        targets = popularity * (shared == depth)
        plausible += (changes[shared == depth].sum() + 1) * _normalised(targets)
    return _normalised(plausible)


def _normalised(rows: Floats) -> Floats:
    return np.asarray(rows / np.maximum(rows.sum(axis=1, keepdims=True), 1e-12))
