"""An ensemble of sequence models, and a decoder calibrated on held-out cases."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Self

import numpy as np
import torch
from torch import nn

from inference.classifiers.protocol import Trained, TrainingTask
from inference.classifiers.stalnet.sequence_fit import fit_sequence_model
from inference.classifiers.stalnet.sequence_model import SequenceModel
from inference.classifiers.weights import load_weights, weights_of
from inference.decoding.calibration import Decoder, DecoderSettings, HeldOutCase, candidate_losses, choose_settings
from inference.decoding.evidence import Evidence, decode
from inference.decoding.transitions import Transitions
from inference.evaluation.scoring import DecodedCase
from inference.folds import split
from inference.hierarchy import level_classes
from inference.model_folder import Description, Weights
from inference.progress import Progress, within
from inference.recording import Floats, LabelPath, Recording

MAX_FOLDS = 4
ENSEMBLE_SIZE = 3


@dataclass(frozen=True, eq=False)
class Ensemble:
    members: Sequence[SequenceModel]
    decoder: Decoder

    def evidence(self, features: Floats) -> Evidence:
        return self.decoder.evidence(self.log_likelihood(features))

    def log_likelihood(self, features: Floats) -> Floats:
        return np.asarray(np.mean([member.log_likelihood(features) for member in self.members], axis=0))

    def stored(self) -> tuple[Description, Weights]:
        description = {
            "paper": None,
            "classifiers": len(self.members),
            "decoder": asdict(self.decoder.settings),
            "segment_length": self.decoder.segment_length,
            "case_length": self.decoder.case_length,
        }
        return description, weights_of(nn.ModuleList(self.members)) | asdict(self.decoder.transitions)

    @classmethod
    def restore(cls, description: Description, weights: Weights, paths: Sequence[LabelPath], width: int) -> Self:
        transitions = Transitions(*(weights.pop(name) for name in ("first", "step", "last")))
        lengths = description["segment_length"], description["case_length"]
        classes = torch.from_numpy(level_classes(paths))
        members = [SequenceModel(width, classes) for _ in range(description["classifiers"])]
        load_weights(nn.ModuleList(members), weights)
        return cls(members, Decoder(DecoderSettings(**description["decoder"]), transitions, *lengths))


def train_ensemble(task: TrainingTask) -> Trained:
    """Learns from every case. The held-out results come from extra networks that each left some cases out."""
    recordings, paths = task.recordings, task.paths
    folds = split(recordings, MAX_FOLDS)
    fits = len(folds) + ENSEMBLE_SIZE

    def fit(number: int, cases: Sequence[Recording]) -> SequenceModel:
        share = within(task.progress, 0.9 * number / fits, 0.9 * (number + 1) / fits)
        name = f"Fold {number + 1}" if number < len(folds) else f"Network {number - len(folds) + 1}"
        return fit_sequence_model(cases, paths, task.seed * fits + number, share, partial(task.plot, name))

    held_out = list[HeldOutCase]()
    for number, (training, left_out) in enumerate(folds):
        network = fit(number, training)
        seen = [recording.labels for recording in training]
        held_out += [HeldOutCase(r.name, r.labels, network.log_likelihood(r.features), seen) for r in left_out]
    members = [fit(number, recordings) for number in range(len(folds), fits)]
    settings, decoded = _calibrate(held_out, paths, within(task.progress, 0.9, 1))
    decoder = Decoder.learn([recording.labels for recording in recordings], paths, settings)
    return Trained(Ensemble(members, decoder), [recording.features for recording in recordings], decoded)


def _calibrate(
    cases: Sequence[HeldOutCase], paths: Sequence[LabelPath], progress: Progress
) -> tuple[DecoderSettings, list[DecodedCase]]:
    losses = [
        candidate_losses(case, paths, within(progress, 0.8 * number / len(cases), 0.8 * (number + 1) / len(cases)))
        for number, case in enumerate(cases)
    ]
    outcomes = []
    for number, case in enumerate(cases):
        progress(0.8 + 0.2 * number / len(cases), f"Scoring {case.name}")
        # A case has no say in the settings that it is scored with.
        settings = choose_settings(losses[:number] + losses[number + 1 :])
        outcomes.append(DecodedCase(case.name, case.labels, decode(case.evidence(paths, settings))))
    return choose_settings(losses), outcomes
