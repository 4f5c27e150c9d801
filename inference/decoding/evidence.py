"""From a classifier's evidence, and a person's corrections, to a timeline with calibrated confidence."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import count, takewhile
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from inference.atomic import written_atomically
from inference.decoding.markov import marginals, viterbi
from inference.decoding.transitions import Transitions
from inference.errors import InferenceError
from inference.recording import UNLABELLED, Floats, Labels, runs

# For each nat of its surprise, a change of label must gain this share of a typical segment. Near ties then do not
# flicker, while the cost stays far below the length of a real segment, whether those last seconds or minutes.
CHANGE_COST = 0.002
# The share of the posterior that an unfamiliar recording keeps. The rest is spread evenly.
UNFAMILIAR_TRUST = 0.25


@dataclass(frozen=True, eq=False)
class LevelEvidence:
    log_likelihood: Floats  # [T, N], already weighted for this level's time scale
    parents: Labels  # [N], among the nodes of the level above; all 0 on the top level
    transitions: Transitions
    temperature: float = 1.0  # above 1, softens the posterior


@dataclass(frozen=True, eq=False)
class Evidence:
    """Everything needed to decode one case again without the model.

    The last level's nodes are the candidates: those of the model's paths that are considered for this case.
    """

    levels: Sequence[LevelEvidence]
    paths: Labels  # for each candidate, its place among the model's paths
    unfamiliar: bool = False

    @classmethod
    def flat(cls, log_likelihood: Floats, transitions: Transitions, temperature: float = 1.0) -> Self:
        """One chain over all of a model's paths."""
        paths = np.arange(log_likelihood.shape[1])
        return cls([LevelEvidence(log_likelihood, np.zeros_like(paths), transitions, temperature)], paths)

    def __len__(self) -> int:
        return len(self.levels[0].log_likelihood)

    @property
    def nodes(self) -> Labels:
        """[levels, candidates]: the node that each candidate runs through on each level."""
        nodes: list[Labels] = [np.arange(len(self.paths))]
        for level in reversed(self.levels[1:]):
            nodes.insert(0, level.parents[nodes[0]])
        return np.stack(nodes)

    def within(self, samples: slice) -> Self:
        """Where it is cut, it may begin or end with any label."""
        levels = []
        for level in self.levels:
            chain, anywhere = level.transitions, np.ones(len(level.parents))
            first, last = (
                anywhere if samples.start else chain.first,
                anywhere if samples.stop < len(self) else chain.last,
            )
            cut = replace(chain, first=first, last=last)
            levels.append(replace(level, log_likelihood=level.log_likelihood[samples], transitions=cut))
        return replace(self, levels=levels)

    def save(self, file: Path) -> None:
        fields = {"paths": self.paths, "unfamiliar": self.unfamiliar}
        for number, level in enumerate(self.levels):
            own = asdict(level)
            own |= own.pop("transitions")
            fields |= {_prefix(number) + name: value for name, value in own.items()}
        with written_atomically(file) as temporary:
            save_file({name: np.asarray(value, order="C") for name, value in fields.items()}, temporary)

    @classmethod
    def load(cls, file: Path) -> Self:
        try:
            arrays = load_file(file)
            # A file of the first release has one level, and neither of these.
            everything = np.arange(len(arrays["first"]))
            arrays = {"paths": everything, "parents": np.zeros_like(everything)} | arrays
            levels = [
                LevelEvidence(
                    arrays[f"{at}log_likelihood"],
                    arrays[f"{at}parents"],
                    Transitions(arrays[f"{at}first"], arrays[f"{at}step"], arrays[f"{at}last"]),
                    float(arrays[f"{at}temperature"]),
                )
                for at in takewhile(lambda at: f"{at}first" in arrays, map(_prefix, count()))
            ]
            return cls(levels, arrays["paths"], bool(arrays["unfamiliar"]))
        except (OSError, KeyError, SafetensorError) as error:
            raise InferenceError(f"{file.name} is missing or damaged. Pre-label the case again.") from error


@dataclass(frozen=True, eq=False)
class Decoding:
    labels: Labels  # [T], among the candidates
    posterior: Floats  # [T, candidates]
    paths: Labels  # see `Evidence`

    @property
    def predicted(self) -> Labels:
        """[T], among the model's paths."""
        return self.paths[self.labels]

    @property
    def confidence(self) -> Floats:
        """[T]: the chance that each label is right."""
        return self.posterior[np.arange(len(self.labels)), self.labels]


def decode(evidence: Evidence, pinned: Labels | None = None, depth: Labels | None = None) -> Decoding:
    """Label every sample, from the top level down.

    `pinned` holds a candidate wherever a person has fixed one, and `depth` on how many levels, if not on all.
    """
    samples, candidates = len(evidence), len(evidence.paths)
    if pinned is None:
        pinned = np.full(samples, UNLABELLED)
    if pinned.shape != (samples,) or not np.all((pinned >= UNLABELLED) & (pinned < candidates)):
        raise InferenceError("The corrections do not fit this pre-label's length or labels. Pre-label the case again.")
    depth = np.where(pinned == UNLABELLED, 0, len(evidence.levels) if depth is None else depth)

    labels: Labels = np.zeros(samples, dtype=int)
    posterior: Floats = np.ones((samples, 1))
    for number, (level, nodes) in enumerate(zip(evidence.levels, evidence.nodes, strict=True)):
        transitions, fixed = level.transitions, depth > number
        allowed = np.ones(level.log_likelihood.shape, dtype=bool)
        allowed[fixed] = (np.eye(len(level.parents), dtype=bool) | ~transitions.siblings)[nodes[pinned[fixed]]]
        given_parent = marginals(relative_likelihood(level.log_likelihood) * allowed, transitions)
        given_parent = softened(given_parent, transitions, level.temperature)
        gain = np.where(allowed & (level.parents == labels[:, None]), given_parent, -np.inf)
        labels, posterior = _best_timeline(gain, fixed, transitions), posterior[:, level.parents] * given_parent
    if evidence.unfamiliar:
        posterior[~fixed] = UNFAMILIAR_TRUST * posterior[~fixed] + (1 - UNFAMILIAR_TRUST) / candidates
    return Decoding(labels, posterior, evidence.paths)


def relative_likelihood(log_likelihood: Floats) -> Floats:
    """Scaled so that each sample's best node has 1, and floored so that a pin on any other is possible."""
    relative = log_likelihood - log_likelihood.max(axis=-1, keepdims=True)
    return np.asarray(np.exp(np.maximum(relative, -30), dtype=np.float64))


def softened(posterior: Floats, transitions: Transitions, temperature: float) -> Floats:
    powered = posterior ** (1 / temperature)
    return np.asarray(powered / (powered @ transitions.siblings))


def change_costs(transitions: Transitions) -> Floats:
    """[N, N], in samples."""
    typical_length = np.median(1 / (1 - transitions.step.diagonal()))
    cost: Floats = -np.log(np.where(transitions.siblings, transitions.step, 1)) * CHANGE_COST * typical_length
    np.fill_diagonal(cost, 0)
    return cost


def _best_timeline(gain: Floats, fixed: NDArray[np.bool_], transitions: Transitions) -> Labels:
    """The one with the most samples expected to be right, less a cost for each change.

    Viterbi over likelihoods would find the one most probable timeline, which drops short segments whose exact ends are
    uncertain. A stretch with one favourite is decided as a whole, which leaves few steps to take.
    """
    _, starts, ends = runs(2 * gain.argmax(axis=1) + fixed)
    return np.repeat(viterbi(np.add.reduceat(gain, starts), change_costs(transitions)), ends - starts)


def _prefix(level: int) -> str:
    return f"{level}." if level else ""
