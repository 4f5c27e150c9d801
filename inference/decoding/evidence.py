"""From a classifier's evidence, and a person's corrections, to a timeline with calibrated confidence."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from inference.atomic import written_atomically
from inference.decoding.markov import marginals, viterbi
from inference.decoding.transitions import Transitions
from inference.errors import InferenceError
from inference.recording import UNLABELLED, Floats, Labels

# For each nat of its surprise, a change of label must gain this share of a typical segment. Near ties then do not
# flicker, while the cost stays far below the length of a real segment, whether those last seconds or minutes.
CHANGE_COST = 0.002
# The share of the posterior that an unfamiliar recording keeps. The rest is spread evenly.
UNFAMILIAR_TRUST = 0.25


@dataclass(frozen=True, eq=False)
class Evidence:
    """Everything needed to decode one case again without the model."""

    log_likelihood: Floats  # [T, K], already weighted for the decoder
    transitions: Transitions
    temperature: float = 1.0  # above 1, softens the posterior
    unfamiliar: bool = False

    def save(self, file: Path) -> None:
        fields = asdict(self)
        fields |= fields.pop("transitions")
        with written_atomically(file) as temporary:
            save_file({name: np.asarray(value, order="C") for name, value in fields.items()}, temporary)

    @classmethod
    def load(cls, file: Path) -> Self:
        try:
            arrays = load_file(file)
            return cls(
                log_likelihood=arrays["log_likelihood"],
                transitions=Transitions(arrays["first"], arrays["step"], arrays["last"]),
                temperature=float(arrays["temperature"]),
                unfamiliar=bool(arrays["unfamiliar"]),
            )
        except (OSError, KeyError, SafetensorError) as error:
            raise InferenceError(f"{file.name} is missing or damaged. Pre-label the case again.") from error


@dataclass(frozen=True, eq=False)
class Decoding:
    labels: Labels  # [T]
    posterior: Floats  # [T, K]

    @property
    def confidence(self) -> Floats:
        """[T]: the chance that each label is right."""
        return self.posterior[np.arange(len(self.labels)), self.labels]


def decode(evidence: Evidence, pinned: Labels | None = None) -> Decoding:
    """Label every sample. `pinned` holds a path index wherever a person has fixed one, and `UNLABELLED` elsewhere."""
    samples, paths = evidence.log_likelihood.shape
    if pinned is None:
        pinned = np.full(samples, UNLABELLED)
    if pinned.shape != (samples,) or not np.all((pinned >= UNLABELLED) & (pinned < paths)):
        raise InferenceError("The corrections do not fit this pre-label's length or labels. Pre-label the case again.")
    fixed = pinned != UNLABELLED
    allowed = ~fixed[:, None] | (pinned[:, None] == np.arange(paths))

    likelihood = relative_likelihood(evidence.log_likelihood) * allowed
    posterior = softened(marginals(likelihood, evidence.transitions), evidence.temperature)
    # Viterbi over posteriors maximises the samples expected to be right. Over likelihoods it would look for the one
    # most probable timeline, which drops short segments whose exact ends are uncertain.
    labels = viterbi(np.where(allowed, posterior, -np.inf), _change_cost(evidence.transitions))
    if evidence.unfamiliar:
        posterior[~fixed] = UNFAMILIAR_TRUST * posterior[~fixed] + (1 - UNFAMILIAR_TRUST) / paths
    return Decoding(labels, posterior)


def relative_likelihood(log_likelihood: Floats) -> Floats:
    """Scaled so that each sample's best path has 1, and floored so that a pin on any other is possible."""
    relative = log_likelihood - log_likelihood.max(axis=-1, keepdims=True)
    return np.asarray(np.exp(np.maximum(relative, -30), dtype=np.float64))


def softened(posterior: Floats, temperature: float) -> Floats:
    powered = posterior ** (1 / temperature)
    return np.asarray(powered / powered.sum(axis=-1, keepdims=True))


def _change_cost(transitions: Transitions) -> Floats:
    """What a change of label must gain, in samples expected to be right."""
    typical_length = np.median(1 / (1 - transitions.step.diagonal()))
    cost: Floats = -np.log(transitions.step) * CHANGE_COST * typical_length
    np.fill_diagonal(cost, 0)
    return cost
