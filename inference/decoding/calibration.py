"""Fitting the decoder: transitions from the labels, and settings from cases that a classifier did not learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np

from inference.decoding.completeness import completeness, usual_length
from inference.decoding.evidence import Evidence, relative_likelihood, softened
from inference.decoding.markov import marginals
from inference.decoding.transitions import Transitions, learn_transitions
from inference.progress import Progress
from inference.recording import UNLABELLED, Floats, LabelPath, Labels, typical_segment_length

SMOOTHINGS = (0.05, 0.5, 5.0)  # no lower: a few cases in one order do not prove that no other order occurs
LOOKS_PER_SEGMENT = (1.5, 3.0, 6.0, 12.0, 24.0)
TEMPERATURES = (1.0, 1.4, 2.0, 3.0)
BRIER_NOISE = 0.05  # differences in one case's Brier score of about this size are chance


@dataclass(frozen=True)
class DecoderSettings:
    smoothing: float  # see `learn_transitions`
    # Neighbouring frames repeat each other's mistakes, so a typical segment is worth only so many independent looks.
    looks_per_segment: float
    temperature: float  # see `Evidence`


@dataclass(frozen=True, eq=False)
class Decoder:
    """Turns any classifier's log-likelihoods into `Evidence`."""

    settings: DecoderSettings
    transitions: Transitions
    segment_length: float  # of the typical training segment, in samples
    case_length: float  # of the usual training case

    @classmethod
    def learn(cls, timelines: Sequence[Labels], paths: Sequence[LabelPath], settings: DecoderSettings) -> Self:
        transitions = learn_transitions(timelines, paths, settings.smoothing)
        return cls(settings, transitions, typical_segment_length(timelines), usual_length(timelines))

    def evidence(self, log_likelihood: Floats, *, unfamiliar: bool = False) -> Evidence:
        # Squared, because a recording has to be nearly whole before both of its ends are likely to be the real ones.
        whole = completeness(len(log_likelihood), self.case_length) ** 2
        return Evidence(
            log_likelihood * (self.settings.looks_per_segment / self.segment_length),
            self.transitions.with_ends_trusted(whole),
            self.settings.temperature,
            unfamiliar,
        )


@dataclass(frozen=True, eq=False)
class HeldOutCase:
    """A case as seen by a classifier that learned from `training_timelines` only."""

    name: str
    labels: Labels
    log_likelihood: Floats
    training_timelines: Sequence[Labels]

    def evidence(self, paths: Sequence[LabelPath], settings: DecoderSettings) -> Evidence:
        return Decoder.learn(self.training_timelines, paths, settings).evidence(self.log_likelihood)


def candidate_losses(case: HeldOutCase, paths: Sequence[LabelPath], progress: Progress) -> Floats:
    """The Brier score of each combination of settings. Unlike accuracy it is smooth, and rewards honest confidence."""
    labelled = case.labels != UNLABELLED
    truth = np.eye(len(paths))[case.labels[labelled], None]
    losses = np.empty((len(SMOOTHINGS), len(LOOKS_PER_SEGMENT), len(TEMPERATURES)))
    for row, smoothing in enumerate(SMOOTHINGS):
        progress(row / len(SMOOTHINGS), f"Calibrating on {case.name}")
        one_look = case.evidence(paths, DecoderSettings(smoothing, looks_per_segment=1, temperature=1))
        likelihood = relative_likelihood(one_look.log_likelihood[:, None] * np.array(LOOKS_PER_SEGMENT)[:, None])
        posterior = marginals(likelihood, one_look.transitions)[labelled]
        for column, temperature in enumerate(TEMPERATURES):
            losses[row, :, column] = np.square(softened(posterior, temperature) - truth).sum(axis=-1).mean(axis=0)
    return losses.ravel()


def choose_settings(losses: Sequence[Floats]) -> DecoderSettings:
    """Average the candidates, on a log scale, by how well they did on the cases whose `candidate_losses` are given.

    Picking the single best would follow the noise of a few cases. With no case, this is the middle of each range.
    """
    candidates = np.log(list(product(SMOOTHINGS, LOOKS_PER_SEGMENT, TEMPERATURES)))
    total = sum(losses, start=np.zeros(len(candidates)))
    weights = np.exp((total.min() - total) / BRIER_NOISE)
    return DecoderSettings(*np.exp(np.average(candidates, axis=0, weights=weights)).tolist())
