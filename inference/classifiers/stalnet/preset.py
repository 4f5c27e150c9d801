"""How the default classifier is made."""

import math
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from inference.classifiers.protocol import Classifier, Trained, TrainingTask
from inference.classifiers.stalnet import choosing_cases
from inference.classifiers.stalnet.classifier import Networks, StalnetClassifier
from inference.classifiers.stalnet.format_1 import WholePathClassifier
from inference.classifiers.stalnet.patch_fit import fit_patch_network
from inference.classifiers.stalnet.patch_network import PatchNetwork, averaged
from inference.classifiers.stalnet.sequence_fit import fit_causal_model, fit_sequence_model
from inference.classifiers.stalnet.sequence_model import SequenceModel
from inference.decoding.calibration import CalibrationCase, candidate_losses, choose_settings
from inference.decoding.causal import decode_causally
from inference.decoding.decoder import Decoder
from inference.decoding.evidence import decode
from inference.evaluation.scoring import DecodedCase
from inference.features.encoder import load_encoder, new_encoder
from inference.features.spec import FeatureSpec
from inference.folds import split
from inference.hierarchy import level_classes, relabelled
from inference.model_folder import Description, Weights
from inference.progress import Progress, no_plot, within
from inference.recording import UNLABELLED, Floats, LabelPath, Labels, Recording

ENSEMBLE_SIZE = 3
# A patch network costs far more than the rest, both to fit and to try on a case.
MAX_FOLDS, MAX_FOLDS_WITH_PATCHES = 4, 2
MAX_SCORED_FRAMES, MAX_SCORED_FRAMES_WITH_PATCHES = 180_000, 12_000
PATCH_UPDATES_PER_ROOT_FRAME, MAX_PATCH_UPDATES = 5, 300


class DefaultPreset:
    name = "default"

    def patch_cases(self, timelines: Sequence[Labels], paths: Sequence[LabelPath], spec: FeatureSpec) -> set[int]:
        cases = choosing_cases.patch_cases(timelines)
        is_needed = cases and choosing_cases.short_levels(timelines, paths, spec.interval_us)
        return cases if is_needed and load_encoder(spec.encoder, spec.height, spec.width).has_patches else set()

    def train(self, task: TrainingTask) -> Trained:
        with torch.random.fork_rng():
            torch.manual_seed(task.seed)
            return _Training(task).run()

    def restore(
        self, description: Description, weights: Weights, paths: Sequence[LabelPath], spec: FeatureSpec, width: int
    ) -> Classifier:
        if "decoder" in description:
            return WholePathClassifier(description, weights, paths, width)
        return StalnetClassifier.restore(description, weights, paths, spec, width)


DEFAULT = DefaultPreset()


class _Training:
    """First networks that each leave some cases out, to calibrate and score on those; then networks for all cases."""

    def __init__(self, task: TrainingTask) -> None:
        self.task, timelines = task, [case.labels for case in task.recordings]
        self.classes = _met_classes(timelines, task.paths)
        self.sizes = self.classes.max(axis=1) + 1
        self.with_patches = [case for case in task.recordings if case.patches]
        self.short_levels: list[int] = []
        self.untrained = None
        if self.with_patches:
            self.short_levels = choosing_cases.short_levels(timelines, task.paths, task.spec.interval_us)
        if self.short_levels:
            encoder = new_encoder(task.spec.encoder, task.spec.height, task.spec.width)
            self.untrained = PatchNetwork(encoder, int(self.sizes[self.short_levels].sum())).cpu()
            self.untrained.blocks.requires_grad_(task.fine_tune is not False)

    def run(self) -> Trained:
        task, held_out, patch_networks = self.task, [], []
        folds = (
            split(self.with_patches, MAX_FOLDS_WITH_PATCHES) if self.untrained else split(task.recordings, MAX_FOLDS)
        )
        for number, (_, left_out) in enumerate(folds):
            share = within(task.progress, 0.55 * number / len(folds), 0.55 * (number + 1) / len(folds))
            training = [case for case in task.recordings if case not in left_out]
            networks = self.fit(f"Fold {number + 1}", training, 1, deepcopy(self.untrained), 0.5, within(share, 0, 0.6))
            patch_networks += [networks.patch_network] if networks.patch_network else []
            decoder, scored = self.decoder(training), self.scored(left_out, len(folds))
            for done, case in enumerate(scored):
                part = within(share, 0.6 + 0.4 * done / len(scored), 0.6 + 0.4 * (done + 1) / len(scored))
                scores = networks.scores(case.features, case.patches, part)
                causal_scores = networks.causal_scores(case.features, case.patches)
                held_out.append(CalibrationCase(case.name, case.labels, scores, decoder, causal_scores))
        start = averaged(patch_networks) if patch_networks else self.untrained
        networks = self.fit("Network", task.recordings, ENSEMBLE_SIZE, start, 1, within(task.progress, 0.55, 0.92))
        losses, decoded = self.calibrate(held_out, within(task.progress, 0.92, 1))
        settings = choose_settings(losses, len(self.classes))
        classifier = StalnetClassifier(networks, self.decoder(task.recordings), settings)
        return Trained(classifier, [case.features for case in task.recordings], decoded)

    def fit(
        self,
        name: str,
        cases: Sequence[Recording],
        members: int,
        patch_network: PatchNetwork | None,
        effort: float,
        progress: Progress,
    ) -> Networks:
        patch_share, levels = 0.8 * bool(patch_network), len(self.classes)
        if patch_network:
            patches = [(case.patches, case.labels) for case in cases if case.patches]
            frames = sum(len(np.unique(own.frame_of_sample[labels != UNLABELLED])) for own, labels in patches)
            updates = min(PATCH_UPDATES_PER_ROOT_FRAME * math.sqrt(frames), MAX_PATCH_UPDATES * effort)
            classes = self.classes[self.short_levels]
            fit_patch_network(
                patch_network,
                [(own, np.stack([relabelled(labels, level) for level in classes])) for own, labels in patches],
                self.sizes[self.short_levels].tolist(),
                math.ceil(updates),
                within(progress, 0, patch_share),
                partial(self.task.plot, f"{name}, patches"),
            )
        ensembles: list[list[SequenceModel]] = [[] for _ in range(levels)]
        rest = within(progress, patch_share, 0.97)
        by_level = [[replace(case, labels=relabelled(case.labels, own)) for case in cases] for own in self.classes]
        for done, (level, member) in enumerate(np.ndindex(levels, members)):
            share = within(rest, done / (levels * members), (done + 1) / (levels * members))
            plot = no_plot if member else self.task.plot
            on_loss = partial(plot, f"{name}, level {level + 1}")
            ensembles[level].append(fit_sequence_model(by_level[level], int(self.sizes[level]), share, on_loss))
        causal_model = fit_causal_model(by_level[0], int(self.sizes[0]), within(progress, 0.97, 1))
        return Networks(self.classes, ensembles, self.short_levels, patch_network, causal_model)

    def decoder(self, cases: Sequence[Recording]) -> Decoder:
        return Decoder.learn([*(case.labels for case in cases), *self.task.more_timelines], self.task.paths)

    def scored(self, cases: Sequence[Recording], folds: int) -> Sequence[Recording]:
        """A fold's first cases, until its share of the limit is used."""
        frames = np.array(
            [case.patches.frame_of_sample[-1] + 1 if case.patches else len(case.labels) for case in cases]
        )
        limit = MAX_SCORED_FRAMES_WITH_PATCHES if self.untrained else MAX_SCORED_FRAMES
        return cases[: max(int(np.searchsorted(frames.cumsum(), limit / folds, side="right")), 1)]

    def calibrate(self, cases: Sequence[CalibrationCase], progress: Progress) -> tuple[list[Floats], list[DecodedCase]]:
        losses, decoded = [], []
        for number, case in enumerate(cases):
            progress(0.8 * number / len(cases), f"Calibrating on {case.name}")
            losses.append(candidate_losses(case))
        for number, case in enumerate(cases):
            progress(0.8 + 0.2 * number / len(cases), f"Scoring {case.name}")
            # A case has no say in the settings that it is scored with.
            settings = choose_settings(losses[:number] + losses[number + 1 :], len(self.classes))
            decoding = decode(case.decoder.evidence(case.scores, settings))
            causal = decode_causally(case.decoder.causal_evidence(case.causal_scores, settings))
            decoded.append(DecodedCase(case.name, case.labels, decoding, causal))
        return losses, sorted(decoded, key=lambda case: case.name)


def _met_classes(timelines: Sequence[Labels], paths: Sequence[LabelPath]) -> Labels:
    """[levels, K]: classes for the names that the timelines hold, so that the rest of the taxonomy costs nothing."""
    met = np.setdiff1d(np.concatenate(timelines), [UNLABELLED])
    names = level_classes(paths)
    known = [np.unique(level[met]) for level in names]
    return np.stack(
        [
            np.where(np.isin(level, own), own.searchsorted(level), UNLABELLED)
            for level, own in zip(names, known, strict=True)
        ]
    )
