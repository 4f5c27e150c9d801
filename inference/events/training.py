"""From reviewed cases to a detector, and the scores of all of that on cases that it never saw."""

import math
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from scipy.special import logit

from inference.classifiers.stalnet.choosing_cases import MAX_PATCH_SAMPLES, MIN_PATCH_SAMPLES
from inference.classifiers.stalnet.patch_network import PatchNetwork, averaged
from inference.events import combining
from inference.events.cases import EventCase, briefest, chosen_cases, learnable_types, prevalence
from inference.events.close_up import fit_close_up
from inference.events.detector import EventDetector, FrameModel, frame_cues
from inference.events.scene import fit_scene
from inference.events.scores import HeldOut, TypeScores, score_types
from inference.features.encoder import load_encoder, new_encoder
from inference.features.spec import FeatureSpec
from inference.folds import split
from inference.progress import Plot, Progress, no_plot, shares, silent, within
from inference.recording import UNLABELLED, Floats, Labels

CALIBRATION_FOLDS, CALIBRATION_SAMPLES = 2, 12_000
UPDATES_PER_ROOT_FRAME, MAX_UPDATES = 7, 300


def training_cases(presences: Sequence[Labels]) -> list[int]:
    """Which of a library's cases to learn from. The limit bounds training's time, memory and disk."""
    return chosen_cases(presences, MAX_PATCH_SAMPLES)


def needs_patches(presences: Sequence[Labels], spec: FeatureSpec) -> bool:
    reviewed = sum(int((each != UNLABELLED).any(axis=0).sum()) for each in presences)
    return reviewed >= MIN_PATCH_SAMPLES and load_encoder(spec.encoder, spec.height, spec.width).has_patches


@dataclass(frozen=True)
class EventRecipe:
    names: Sequence[str]  # of the rows of each case's presence
    spec: FeatureSpec
    seed: int = 0
    fine_tune: bool | None = None  # False leaves the encoder's last blocks as they are

    def train(self, cases: Sequence[EventCase], progress: Progress = silent, plot: Plot = no_plot) -> EventDetector:
        """First models that each leave some cases out, to calibrate and score on those; then models for all cases."""
        with torch.random.fork_rng():
            torch.manual_seed(self.seed)
            untrained = self._untrained() if all(case.patches for case in cases) else None
            folds = split(cases, CALIBRATION_FOLDS)
            fitted, held_out = list[PatchNetwork](), list[tuple[Floats, Labels]]()
            for number, (training, left_out) in enumerate(folds):
                share = within(progress, 0.65 * number / len(folds), 0.65 * (number + 1) / len(folds))
                plot_fold = partial(plot, f"Fold {number + 1}, events")
                model = _fit(training, deepcopy(untrained), 0.5, within(share, 0, 0.5), plot_fold)
                fitted += [model] if isinstance(model, PatchNetwork) else []
                held_out += _held_out_cues(model, training, left_out, within(share, 0.5, 1))
            start = averaged(fitted) if fitted else untrained
            model = _fit(cases, start, 1, within(progress, 0.65 * bool(folds), 1), partial(plot, "Network, events"))
        log_odds = logit(prevalence(np.hstack([case.presence for case in cases])))
        cautious = combining.cautious_weights(log_odds)
        scores = score_types(self.names, list(_calibrated_apart(cautious, held_out)))
        weights = combining.fit_weights(cautious, held_out)
        return EventDetector(scores, self.spec, model, weights, briefest([case.presence for case in cases]))

    def cross_validate(self, cases: Sequence[EventCase], folds: int, progress: Progress = silent) -> list[TypeScores]:
        splits, held_out = split(cases, folds), []
        for (training, left_out), share in zip(splits, shares(progress, [1] * len(splits)), strict=True):
            detector = self.train(training, within(share, 0, 0.9))
            for case, part in zip(left_out, shares(within(share, 0.9, 1), [1] * len(left_out)), strict=True):
                held_out.append((_scorable(case, training), detector.predict(case.features, case.patches, part)))
        return score_types(self.names, held_out)

    def _untrained(self) -> PatchNetwork:
        network = PatchNetwork(new_encoder(self.spec.encoder, self.spec.height, self.spec.width), len(self.names)).cpu()
        network.blocks.requires_grad_(self.fine_tune is not False)
        return network


def _fit(
    cases: Sequence[EventCase],
    close_up: PatchNetwork | None,
    effort: float,
    progress: Progress,
    on_loss: Callable[[float], None],
) -> FrameModel:
    progress(0, "Learning the events")
    if not close_up:
        return fit_scene(cases)
    pairs = [(case.patches, case.presence) for case in cases if case.patches]
    frames = sum(len(np.unique(own.frame_of_sample[(rows != UNLABELLED).any(axis=0)])) for own, rows in pairs)
    updates = min(UPDATES_PER_ROOT_FRAME * math.sqrt(frames), MAX_UPDATES * effort)
    fit_close_up(close_up, pairs, math.ceil(updates), progress, on_loss)
    return close_up


def _held_out_cues(
    model: FrameModel, training: Sequence[EventCase], left_out: Sequence[EventCase], progress: Progress
) -> Iterator[tuple[Floats, Labels]]:
    presences = [_scorable(case, training) for case in left_out]
    chosen = chosen_cases(presences, CALIBRATION_SAMPLES // CALIBRATION_FOLDS)
    for number, share in zip(chosen, shares(progress, [1] * len(chosen)), strict=True):
        yield frame_cues(model, left_out[number].features, left_out[number].patches, share), presences[number]


def _scorable(case: EventCase, training: Sequence[EventCase]) -> Labels:
    """Its presence, without the types that the training cases could not teach."""
    return np.where(learnable_types([each.presence for each in training])[:, None], case.presence, UNLABELLED)


def _calibrated_apart(cautious: Floats, cases: Sequence[tuple[Floats, Labels]]) -> Iterator[HeldOut]:
    """A case has no say in the weights that its cues are combined with."""
    for number, (cues, presence) in enumerate(cases):
        weights = combining.fit_weights(cautious, [*cases[:number], *cases[number + 1 :]])
        yield presence, combining.probabilities(weights, cues)
