"""How long the labels of one level last and what follows them, learned from labelled timelines."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from inference.recording import UNLABELLED, Floats, Labels, runs, typical_segment_length

# The chance that a recording starts, or ends, somewhere that no training case did.
UNUSUAL_END = 0.2


@dataclass(frozen=True, eq=False)
class Transitions:
    """A Markov chain for each family of siblings. Within a family every step is possible, and none leads out of it."""

    first: Floats  # [N]
    step: Floats  # [N, N], from one sample to the next; what a row lacks of 1 is the chance of ending there
    last: Floats  # [N]

    @property
    def siblings(self) -> NDArray[np.bool_]:
        return self.step > 0

    @classmethod
    def indifferent(cls, nodes: int) -> Self:
        """Any node may follow any other, so decoding leaves each sample's best guess as it is."""
        return cls(np.full(nodes, 1 / nodes), np.full((nodes, nodes), 1 / (nodes + 1)), np.full(nodes, 1 / nodes))

    @classmethod
    def lasting(cls, nodes: int, samples: float) -> Self:
        """The same, but each node tends to last about this long."""
        anyhow = cls.indifferent(nodes)
        return replace(anyhow, step=np.eye(nodes) * (1 - 1 / samples) + anyhow.step / samples)

    def with_ends_trusted(self, trust: float) -> Self:
        """At 1, a recording starts and ends as the training cases did; at 0, anywhere."""
        anywhere = (1 - trust) / len(self.first)
        return replace(self, first=trust * self.first + anywhere, last=trust * self.last + anywhere)


@dataclass(frozen=True, eq=False)
class LevelCounts:
    """What the training timelines did on one level. Its size grows with the number of nodes, not with its square.

    A visit is a stretch under one parent. On the top level, it is a whole case.
    """

    samples: Labels  # [N]
    segments: Labels  # [N]
    firsts: Labels  # [N]: the visits that began with each node
    lasts: Labels  # [N]
    changes: Labels  # [3, C]: from which node, to which of its siblings, and how often
    segment_length: Floats  # one number: of the typical segment, in samples

    @classmethod
    def of(cls, timelines: Sequence[Labels], parents: Labels) -> Self:
        samples, segments, firsts, lasts = np.zeros((4, len(parents)), dtype=int)
        changes = []
        for timeline in timelines:
            nodes, starts, ends = runs(timeline[timeline != UNLABELLED])
            stays = parents[nodes[:-1]] == parents[nodes[1:]]
            np.add.at(samples, nodes, ends - starts)
            np.add.at(segments, nodes, 1)
            np.add.at(firsts, nodes[np.append(True, ~stays)], 1)
            np.add.at(lasts, nodes[np.append(~stays, True)], 1)
            changes.append([nodes[:-1][stays], nodes[1:][stays]])
        counted = np.vstack(np.unique(np.hstack(changes), axis=1, return_counts=True))
        return cls(samples, segments, firsts, lasts, counted, np.array(typical_segment_length(timelines)))

    def transitions(self, nodes: Labels, parents: Labels, smoothing: float, *, top: bool) -> Transitions:
        """Among some nodes, given in rising order with their parents.

        `smoothing` is the number of imagined departures from each node, spread over its siblings by how common they
        are. Below the top level, the end of one visit leads on to the start of the next.
        """
        siblings, segments = parents[:, None] == parents, self.segments[nodes]
        source, target, count = self.changes[:, np.isin(self.changes[:2], nodes).all(axis=0)]
        follows = smoothing * _shares((segments + 0.5) * (siblings & ~np.eye(len(nodes), dtype=bool)))
        follows[np.searchsorted(nodes, source), np.searchsorted(nodes, target)] += count
        if top:
            first, last = (
                (1 - UNUSUAL_END) * _shares(ends[nodes]) + UNUSUAL_END / len(nodes)
                for ends in (self.firsts, self.lasts)
            )
        else:
            first, last = self.samples[nodes] + 1.0, np.ones(len(nodes))
            follows += self.lasts[nodes, None] * _shares((self.firsts[nodes] + 0.5) * siblings)
        # One imagined segment of the usual length steadies the durations of rare nodes.
        leave = (segments + 1) / (self.samples[nodes] + self.segment_length + 1)
        return Transitions(first, np.diag(1 - leave) + (leave / (segments + smoothing))[:, None] * follows, last)


def _shares(rows: Floats | Labels) -> Floats:
    return np.asarray(rows / np.maximum(rows.sum(axis=-1, keepdims=True), 1e-12))
