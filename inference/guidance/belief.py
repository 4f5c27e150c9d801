"""What a case's labels probably are, now that a person has settled some."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from inference.decoding.evidence import decode
from inference.guidance.basis import Basis, Known
from inference.guidance.teaching import taught
from inference.hierarchy import relabelled
from inference.recording import UNLABELLED, Floats, Labels, runs

SLIVER = 0.1  # of a typical segment


@dataclass(frozen=True, eq=False)
class Belief:
    basis: Basis
    known: Known
    labels: Labels  # [T], among the candidates, or `UNLABELLED`
    posterior: Floats  # [T, candidates]

    @classmethod
    def of(cls, basis: Basis, known: Known) -> Self:
        decoding = decode(taught(basis, known), known.labels, known.depth) if known.depth.any() else basis.unaided
        labels = decoding.labels.copy()
        for level in range(len(basis.names)):
            _widen_slivers(labels, basis, known, level)
        labels[(labels == basis.blank) | ((known.depth > basis.last_level) & (known.labels == UNLABELLED))] = UNLABELLED
        return cls(basis, known, labels, decoding.posterior)

    def nodes(self, level: int) -> Labels:
        return relabelled(self.labels, self.basis.nodes[level])

    @cached_property
    def doubt(self) -> Floats:
        """[levels, T]: the chance that each sample's label is wrong on or above each level."""
        right = [
            self.posterior.sum(axis=1, where=self.nodes(level)[:, None] == nodes)
            for level, nodes in enumerate(self.basis.nodes)
        ]
        return np.where(self.known.depth > np.arange(len(right))[:, None], 0, np.clip(1 - np.array(right), 0, 1))

    def guesses(self, samples: Labels | slice, groups: Labels) -> Labels:
        """For these samples together, the likeliest candidate of each group, from the likeliest group down."""
        chances = self.posterior[samples].sum(axis=0)
        order = np.lexsort((-chances, -np.bincount(groups, chances)[groups]))
        best = order[np.sort(np.unique(groups[order], return_index=True)[1])]
        return best[best != self.basis.blank]


def _widen_slivers(labels: Labels, basis: Basis, known: Known, level: int) -> None:
    """One still that contradicts a confident model would be a segment of a moment. It stands for more than that."""
    nodes, shortest = basis.nodes[level], int(SLIVER * basis.evidence.levels[level].typical_length)
    settled = np.concatenate([[-1], np.flatnonzero(known.depth > level), [len(labels)]])
    _, starts, ends = runs(nodes[labels])
    for start, end in zip(starts[ends - starts < shortest], ends[ends - starts < shortest], strict=True):
        first, stop = np.searchsorted(settled, [start, end])
        if stop - first == 1:
            before, still, after = settled[first - 1 : first + 2]
            low = max(still - shortest // 2, (before + still) // 2 + 1)
            high = min(still + shortest // 2 + 1, (still + after + 1) // 2)
            labels[low:start] = labels[end:high] = labels[still]
