"""Choosing each level's decoder settings, on cases that the classifier did not learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from inference.decoding.decoder import Decoder, DecoderSettings, LevelScores
from inference.decoding.evidence import relative_likelihood, softened
from inference.decoding.markov import marginals
from inference.hierarchy import relabelled
from inference.recording import UNLABELLED, Floats, Labels

SMOOTHINGS = (0.05, 0.5, 5.0)  # no lower: a few cases in one order do not prove that no other order occurs
LOOKS_PER_SEGMENT = (1.5, 3.0, 6.0, 12.0, 24.0)
TEMPERATURES = (1.0, 1.4, 2.0, 3.0)
BRIER_NOISE = 0.05  # differences in one case's Brier score of about this size are chance
# A model of one case has none to hold out. It knows only one patient, so it trusts the order more than the picture.
UNTESTED_TOP = DecoderSettings(smoothing=0.1, looks_per_segment=2.0, temperature=2.2)
UNTESTED_BELOW = DecoderSettings(smoothing=2.0, looks_per_segment=4.0, temperature=2.0)


@dataclass(frozen=True, eq=False)
class CalibrationCase:
    """A case as seen by a classifier and a decoder that learned without it."""

    name: str
    labels: Labels
    scores: Sequence[LevelScores]
    decoder: Decoder
    causal_scores: Sequence[LevelScores] = ()


def candidate_losses(case: CalibrationCase) -> Floats:
    """[levels, combinations of settings]: Brier scores, given the true parent.

    Unlike accuracy they are smooth, and reward honest confidence.
    """
    depth = len(case.scores)
    losses = np.zeros((depth, len(SMOOTHINGS), len(LOOKS_PER_SEGMENT), len(TEMPERATURES)))
    for row, smoothing in enumerate(SMOOTHINGS):
        one_look = case.decoder.evidence(case.scores, [DecoderSettings(smoothing, 1, 1)] * depth)
        candidate_of_path = np.full(case.decoder.nodes.shape[1], UNLABELLED)
        candidate_of_path[one_look.paths] = np.arange(len(one_look.paths))
        candidates = relabelled(case.labels, candidate_of_path)
        known, truth = candidates != UNLABELLED, candidates[candidates != UNLABELLED]
        for number, level in reversed(list(enumerate(one_look.levels))):
            likelihood = relative_likelihood(level.log_likelihood[:, None] * np.array(LOOKS_PER_SEGMENT)[:, None])
            posterior = marginals(likelihood, level.transitions)[known]
            right, family = np.eye(len(level.parents))[truth, None], level.transitions.siblings[truth, None]
            for column, temperature in enumerate(TEMPERATURES):
                errors = softened(posterior, level.transitions, temperature) * family - right
                losses[number, row, :, column] = np.square(errors).sum(axis=(0, 2)) / max(len(truth), 1)
            truth = level.parents[truth]
    return losses.reshape(depth, -1)


def choose_settings(losses: Sequence[Floats], depth: int) -> list[DecoderSettings]:
    """Average the candidates, on a log scale, by how well they did on the cases whose `candidate_losses` are given.

    Picking the single best would follow the noise of a few cases.
    """
    if not losses:
        return [UNTESTED_TOP, *[UNTESTED_BELOW] * (depth - 1)]
    candidates = np.log(list(product(SMOOTHINGS, LOOKS_PER_SEGMENT, TEMPERATURES)))
    weights = (np.exp((total.min() - total) / BRIER_NOISE) for total in np.sum(losses, axis=0))
    return [DecoderSettings(*np.exp(np.average(candidates, axis=0, weights=each)).tolist()) for each in weights]
