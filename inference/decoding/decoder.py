"""Turning what a classifier sees on each level into `Evidence`, with what timelines teach about order and length."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from inference.decoding.completeness import completeness, usual_length
from inference.decoding.evidence import Evidence, LevelEvidence
from inference.decoding.transitions import LevelCounts
from inference.hierarchy import level_nodes, parents_of, relabelled
from inference.recording import UNLABELLED, Floats, LabelPath, Labels

# One case has far fewer labels than this. Decoding grows with the square of it, whatever the taxonomy's size.
MAX_CANDIDATES = 192
# When each top-level label happens is learned at this many points of a case, each blurred over a share of its length.
MOMENTS, BLUR = 21, 0.2
TIMING_WEIGHT = 0.25  # more helps no model of few cases, and misleads on an operation with one very long phase
CAUSAL_LOOKS, CAUSAL_TEMPERATURE = 5.0, 1.2


@dataclass(frozen=True)
class DecoderSettings:
    """For one level."""

    smoothing: float  # see `LevelCounts.transitions`
    # Neighbouring frames repeat each other's mistakes, so a typical segment is worth only so many independent looks.
    looks_per_segment: float
    temperature: float  # see `LevelEvidence`

    def for_causal_use(self) -> Self:
        """They were chosen for decoding with hindsight, so they go halfway to ones that suit the video so far."""
        looks, temperature = np.sqrt([self.looks_per_segment * CAUSAL_LOOKS, self.temperature * CAUSAL_TEMPERATURE])
        return replace(self, looks_per_segment=looks, temperature=temperature)


@dataclass(frozen=True, eq=False)
class LevelScores:
    """What a classifier makes of one level of a case."""

    log_likelihood: Floats  # [T, classes], up to a constant per sample
    classes: Labels  # [K]: the column of each path, or `UNLABELLED` if no video showed its name on this level

    def of(self, paths: Labels) -> Floats:
        """Training says nothing about a name that it never met, so that may not outrank the others."""
        lowest = self.log_likelihood.min(axis=1, keepdims=True)
        return np.hstack([self.log_likelihood, lowest])[:, self.classes[paths]]


@dataclass(frozen=True, eq=False)
class Decoder:
    nodes: Labels  # see `level_nodes`
    counts: Sequence[LevelCounts]
    timing: Floats  # [MOMENTS, top-level nodes]: the log of how much likelier each is then than at any time
    case_length: float  # of the usual training case, in samples

    @classmethod
    def learn(cls, timelines: Sequence[Labels], paths: Sequence[LabelPath]) -> Self:
        nodes = level_nodes(paths)
        by_level = [[relabelled(timeline, level) for timeline in timelines] for level in nodes]
        counts = [LevelCounts.of(each, parents_of(nodes, level)) for level, each in enumerate(by_level)]
        return cls(nodes, counts, _timing(by_level[0], len(counts[0].samples)), usual_length(timelines))

    def evidence(self, scores: Sequence[LevelScores], settings: Sequence[DecoderSettings]) -> Evidence:
        samples = len(scores[0].log_likelihood)
        whole = completeness(samples, self.case_length)
        timing = TIMING_WEIGHT * whole * self.timing[np.rint(np.linspace(0, 1, samples) * (MOMENTS - 1)).astype(int)]
        # Squared, because a recording has to be nearly whole before both of its ends are the real ones.
        return self._evidence(scores, settings, self._candidates(scores), timing, trust_in_ends=whole**2)

    def causal_evidence(self, scores: Sequence[LevelScores], settings: Sequence[DecoderSettings]) -> Evidence:
        """Nothing in it depends on later scores or on their number.

        The time so far is left out. The chain already moves on as time passes, and the two would rush a long case.
        """
        no_timing = np.zeros_like(self.timing[:1])
        settings = [each.for_causal_use() for each in settings]
        return self._evidence(scores, settings, self._commonest(), no_timing, trust_in_ends=1.0)

    def _evidence(
        self,
        scores: Sequence[LevelScores],
        settings: Sequence[DecoderSettings],
        candidates: Labels,
        timing: Floats,
        trust_in_ends: float,
    ) -> Evidence:
        """From the bottom up: what a level's picture says of its children is passed on to each parent."""
        levels: list[LevelEvidence] = []
        from_below: Floats | float = 0.0
        for depth in reversed(range(len(scores))):
            nodes, examples = np.unique(self.nodes[depth, candidates], return_index=True)
            parents = np.unique(parents_of(self.nodes, depth)[nodes], return_inverse=True)[1]
            counts, own = self.counts[depth], settings[depth]
            log_likelihood = scores[depth].of(candidates[examples]) + from_below
            transitions = counts.transitions(nodes, parents, own.smoothing, top=not depth)
            if depth:
                from_below = _pooled(log_likelihood, counts.samples[nodes] + 1, parents)
            else:
                log_likelihood += timing[:, nodes]
                transitions = transitions.with_ends_trusted(trust_in_ends)
            weighted = (log_likelihood * (own.looks_per_segment / counts.segment_length)).astype(np.float32)
            levels.insert(0, LevelEvidence(weighted, parents, transitions, own.temperature))
        return Evidence(levels, candidates)

    def _commonest(self) -> Labels:
        """Candidates that are the same for every case."""
        paths = np.argsort(self.nodes[-1])
        return paths[np.sort(np.argsort(-self.counts[-1].samples, kind="stable")[:MAX_CANDIDATES])]

    def _candidates(self, scores: Sequence[LevelScores]) -> Labels:
        """Every path of a small taxonomy. Of a large one, those that training met and that look best at some moment."""
        paths = np.argsort(self.nodes[-1])
        if len(paths) > MAX_CANDIDATES:
            paths = paths[self.counts[-1].samples > 0]
        if len(paths) > MAX_CANDIDATES:
            total = np.sum([level.of(paths) for level in scores], axis=0)
            peaks = (total - total.max(axis=1, keepdims=True)).max(axis=0)
            wins = np.bincount(total.argmax(axis=1), minlength=len(paths))
            paths = paths[np.sort(np.lexsort((-peaks, -wins))[:MAX_CANDIDATES])]
        return paths


def _pooled(log_likelihood: Floats, samples: Labels, parents: Labels) -> Floats:
    """[T, parents]: the mean likelihood of each one's children, by how common they are."""
    shares = samples[:, None] * np.eye(parents.max() + 1)[parents]
    likelihood = np.exp(np.maximum(log_likelihood - log_likelihood.max(axis=1, keepdims=True), -30))
    return np.asarray(np.log(likelihood @ (shares / shares.sum(axis=0))))


def _timing(timelines: Sequence[Labels], nodes: int) -> Floats:
    chances = np.zeros((MOMENTS, nodes))
    for timeline in timelines:
        labelled = np.flatnonzero(timeline != UNLABELLED)
        for row, moment in zip(chances, np.linspace(0, 1, MOMENTS), strict=True):
            nearness = np.exp(-(((labelled / len(timeline) - moment) / BLUR) ** 2) / 2)
            row += np.bincount(timeline[labelled], nearness, nodes) / len(timeline)
    chances = (chances + 1e-9) / (chances + 1e-9).sum(axis=1, keepdims=True)
    return np.asarray(np.log(chances / chances.mean(axis=0) + 0.05))
