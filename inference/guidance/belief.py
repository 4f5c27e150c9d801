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
SLIP, SLIP_REACH = 0.05, 2  # the chance that a person puts a change in the wrong place, and by how many stills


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
        rows, right, above = [], np.ones(len(self.labels)), np.ones(len(self.labels))
        for level, nodes in enumerate(self.basis.nodes):
            chance = self.posterior.sum(axis=1, where=self.nodes(level)[:, None] == nodes)
            own = self._beside_answers(np.clip(1 - chance / np.maximum(above, 1e-12), 0, 1), level)
            right, above = right * np.where(self.known.depth > level, 1, 1 - own), chance
            rows.append(1 - right)
        return np.array(rows)

    def _beside_answers(self, doubt: Floats, level: int) -> Floats:
        """Little can hide between two close answers that agree. But those next to a change may be slips."""
        if len(pinned := self.known.pinned(level)) < 2:
            return doubt
        nodes, gaps = self.nodes(level), np.diff(pinned)
        agree, between = np.diff(nodes[pinned]) == 0, slice(pinned[0], pinned[-1])
        room = np.repeat(np.where(agree, np.minimum(gaps / self.basis.typical_lengths[level], 1), 1), gaps)
        doubt[between] *= np.where(nodes[between] == np.repeat(nodes[pinned[:-1]], gaps), room, 1)
        if self.basis.is_toured(level):
            near_change = np.convolve(~agree, np.ones(2 * SLIP_REACH + 1))[SLIP_REACH:-SLIP_REACH] > 0
            doubt[between] = np.maximum(doubt[between], np.repeat(SLIP * near_change, gaps))
        return doubt

    def guesses(self, samples: Labels | slice, groups: Labels) -> Labels:
        """For these samples together, the likeliest candidate of each group, from the likeliest group down."""
        chances = self.posterior[samples].sum(axis=0)
        order = np.lexsort((-chances, -np.bincount(groups, chances)[groups]))
        best = order[np.sort(np.unique(groups[order], return_index=True)[1])]
        return np.asarray(best[best != self.basis.blank])


def _widen_slivers(labels: Labels, basis: Basis, known: Known, level: int) -> None:
    """One still that contradicts a confident model would be a segment of a moment. It stands for more than that."""
    nodes, shortest = basis.nodes[level], int(SLIVER * basis.typical_lengths[level])
    parents = basis.nodes[level - 1] if level else np.zeros_like(nodes)
    settled = np.concatenate([[-len(labels)], np.flatnonzero(known.depth > level), [2 * len(labels)]])
    _, starts, ends = runs(nodes[labels])
    for start, end in zip(starts[ends - starts < shortest], ends[ends - starts < shortest], strict=True):
        first, stop = np.searchsorted(settled, [start, end])
        if stop - first == 1:
            before, still, after = settled[first - 1 : first + 2]
            low = max(still - shortest // 2, (before + still) // 2 + 1, 0)
            around = labels[low : min(still + shortest // 2 + 1, (still + after + 1) // 2)]
            around[(parents[around] == parents[labels[still]]) & (nodes[around] != nodes[labels[still]])] = labels[
                still
            ]
