"""A classifier made the paper's way."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from inference.classifiers.paper.correction import SPORADIC_SAMPLES, corrected
from inference.classifiers.paper.network import WindowNetwork
from inference.classifiers.paper.settings import PaperSettings
from inference.classifiers.paper.window_fit import WindowFit
from inference.classifiers.protocol import Trained, TrainingTask
from inference.classifiers.weights import load_weights, weights_of
from inference.decoding.evidence import Evidence
from inference.decoding.transitions import Transitions
from inference.devices import best_device
from inference.features.augmentation import augment
from inference.features.encoder import Encoder
from inference.features.frame_store import FramePool
from inference.features.spec import FeatureSpec
from inference.folds import split
from inference.hierarchy import level_classes
from inference.model_folder import Description, Weights
from inference.progress import Progress, no_plot, silent, within
from inference.recording import Floats, LabelPath, Labels, Patches, Recording

# One split, not a fold for each part of it: every network costs hours without a GPU.
VALIDATION_SHARE = 4


@dataclass(frozen=True, eq=False)
class PaperClassifier:
    """The mean of an ensemble, with sporadic predictions corrected. It has no decoder."""

    networks: Sequence[WindowNetwork]
    reads_patches = False

    def evidence(self, features: Floats, patches: Patches | None = None, progress: Progress = silent) -> Evidence:
        scores = np.mean([network.log_likelihood(features) for network in self.networks], axis=0)
        is_temporal = self.networks[0].settings.window > 1
        return Evidence.flat(corrected(scores) if is_temporal else scores, Transitions.indifferent(scores.shape[1]))

    def causal_evidence(
        self, features: Floats, patches: Patches | None = None, progress: Progress = silent
    ) -> Evidence:
        """The correction looks ahead, so a chain that only knows that labels last takes its place."""
        scores = np.mean([network.log_likelihood(features, causal=True) for network in self.networks], axis=0)
        return Evidence.flat(scores / SPORADIC_SAMPLES, Transitions.lasting(scores.shape[1], PaperSettings.window))

    def stored(self) -> tuple[Description, Weights]:
        description = {"paper": asdict(self.networks[0].settings), "classifiers": len(self.networks)}
        return description, weights_of(nn.ModuleList(self.networks))


@dataclass(frozen=True)
class PaperPreset:
    settings: PaperSettings
    name: str = "paper"

    def patch_cases(self, timelines: Sequence[Labels], paths: Sequence[LabelPath], spec: FeatureSpec) -> set[int]:
        return set()

    def train(self, task: TrainingTask) -> Trained:
        """When tuning, the encoder learns together with the first network. Validation scores a quarter of the cases."""
        if not (task.validate and (folds := split(task.recordings, VALIDATION_SHARE))):
            return _ensemble(task, self.settings)
        training, held_out = folds[0]
        trial = _ensemble(
            replace(task, recordings=training, progress=within(task.progress, 0, 0.3), plot=no_plot),
            replace(self.settings, members=1),
        )
        decoded = [trial.decode(case, task.tuning) for case in held_out]
        return replace(
            _ensemble(replace(task, progress=within(task.progress, 0.3, 1)), self.settings), held_out=decoded
        )

    def restore(
        self, description: Description, weights: Weights, paths: Sequence[LabelPath], spec: FeatureSpec, width: int
    ) -> PaperClassifier:
        classes, settings = torch.from_numpy(level_classes(paths)), PaperSettings(**description["paper"])
        networks = [WindowNetwork(width, classes, settings) for _ in range(description["classifiers"])]
        load_weights(nn.ModuleList(networks), weights)
        return PaperClassifier(networks)


PAPER = PaperPreset(PaperSettings())
SINGLE_FRAME = PaperPreset(PaperSettings(window=1, members=1, epochs=5, batch=128), "single-frame")


def new_fit(
    recordings: Sequence[Recording],
    paths: Sequence[LabelPath],
    settings: PaperSettings,
    encoder: Encoder | None = None,
    pool: FramePool | None = None,
) -> WindowFit:
    """A fresh network on cached features or, given an encoder and frames, on top of that encoder."""
    features = torch.from_numpy(np.concatenate([case.features for case in recordings])).float()
    network = WindowNetwork(features.shape[1], torch.from_numpy(level_classes(paths)), settings)

    def inputs(windows: Tensor) -> Tensor:
        if encoder and pool:
            # As in the paper, every frame is encoded again for each window that it is in.
            encoded: Tensor = encoder(pool[windows.flatten()], augment).unflatten(0, windows.shape)
            return encoded
        return features[windows].to(best_device())

    return WindowFit(network, [case.labels for case in recordings], inputs, encoder)


def _ensemble(task: TrainingTask, settings: PaperSettings) -> Trained:
    networks, encoder, recordings = [], None, task.recordings
    for member in range(settings.members):
        share = within(task.progress, member / settings.members, (member + 1) / settings.members)
        on_loss = partial(task.plot, f"Network {member + 1}")
        with torch.random.fork_rng():
            torch.manual_seed(task.seed * settings.members + member)
            if task.fine_tune and task.tuning and not encoder:
                encoder, frames = task.tuning.new_encoder(), task.tuning.frames(recordings, within(share, 0, 0.1))
                fit = new_fit(recordings, task.paths, settings, encoder, FramePool(frames))
                networks.append(fit.run(within(share, 0.1, 0.9), on_loss))
                recordings = [
                    replace(case, features=case_frames.encode(encoder, within(share, 0.9, 0.9)))
                    for case, case_frames in zip(recordings, frames, strict=True)
                ]
            else:
                networks.append(new_fit(recordings, task.paths, settings).run(share, on_loss))
    return Trained(PaperClassifier(networks), [case.features for case in recordings], tuned_encoder=encoder)
