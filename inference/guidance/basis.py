"""What guidance starts from: what is believed of a case before anyone has looked, and what a person has said."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from inference.decoding.evidence import Decoding, Evidence, decode
from inference.decoding.transitions import Transitions
from inference.hierarchy import level_classes, level_nodes
from inference.recording import UNLABELLED, Floats, LabelPath, Labels, runs

TOURED_LENGTH = 60  # a level is toured if its typical segment has this many samples; shorter ones go to the grid
UNMET_SEGMENTS = 3  # with no model, a case is taken to have this many more than a person has come across


@dataclass(frozen=True, eq=False)
class Known:
    labels: Labels  # [T]: a candidate, or `UNLABELLED` for a gap or a label that is no candidate
    depth: Labels  # [T]: on how many levels, from the top, a person has settled each sample

    @classmethod
    def nothing(cls, samples: int) -> Self:
        return cls(np.full(samples, UNLABELLED), np.zeros(samples, dtype=int))

    def pinned(self, level: int) -> Labels:
        """The samples whose node on this level is known."""
        return np.flatnonzero((self.depth > level) & (self.labels != UNLABELLED))


@dataclass(frozen=True, eq=False)
class Basis:
    evidence: Evidence
    paths: Sequence[LabelPath]  # of the candidates, with a name for each of the evidence's levels; two may be equal
    looks: Floats | None  # see `looks_of`; None if the video has not been read
    blank: int | None = None  # the candidate that stands for every label which nobody has given yet

    @classmethod
    def without_model(cls, known: Known, given: int, looks: Floats | None) -> Self:
        """One chain over the `given` labels and a blank. All that it knows is that labels last."""
        samples, count = len(known.labels), given + 1
        leave = min((len(runs(known.labels[known.pinned(0)])[0]) + UNMET_SEGMENTS) / samples, 0.5)
        step = np.where(np.eye(count, dtype=bool), 1 - leave, leave / count)
        chain = Transitions(np.full(count, 1 / count), step, np.ones(count))
        evidence = Evidence.flat(np.zeros((samples, count), np.float32), chain)
        return cls(evidence, [(f"{candidate:06}",) for candidate in range(count)], looks, blank=given)

    def within(self, samples: slice) -> Self:
        looks = None if self.looks is None else self.looks[samples]
        return replace(self, evidence=self.evidence.within(samples), looks=looks)

    @cached_property
    def unaided(self) -> Decoding:
        return decode(self.evidence)

    @cached_property
    def names(self) -> Labels:
        return level_classes(self.paths)

    @cached_property
    def nodes(self) -> Labels:
        return level_nodes(self.paths)

    @cached_property
    def chances_by_name(self) -> list[Floats]:
        """For each level, [T, names], by the model alone."""
        return [(self.unaided.posterior @ np.eye(names.max() + 1)[names]).astype(np.float32) for names in self.names]

    @cached_property
    def typical_lengths(self) -> list[float]:
        """Of each level's segments, in samples. An only child never ends, so it says nothing of that."""
        lengths = []
        for chain in (level.transitions for level in self.evidence.levels):
            rivalled = chain.siblings.sum(axis=1) > 1
            lengths.append(float(np.median(1 / (1 - chain.step.diagonal()[rivalled | ~rivalled.any()]))))
        return lengths

    def is_toured(self, level: int) -> bool:
        return self.typical_lengths[level] >= TOURED_LENGTH

    @property
    def last_level(self) -> int:
        return len(self.evidence.levels) - 1
