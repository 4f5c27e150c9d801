"""The default classifier of model files in format 1: one ensemble and one Markov chain, both over whole paths."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from inference.classifiers.stalnet.sequence_model import SequenceModel
from inference.classifiers.weights import load_weights
from inference.decoding.completeness import completeness
from inference.decoding.evidence import Evidence
from inference.decoding.transitions import Transitions
from inference.hierarchy import level_classes
from inference.model_folder import Description, Weights
from inference.progress import Progress, silent
from inference.recording import Floats, LabelPath, Patches

CHAIN = ("first", "step", "last")


class WholePathClassifier:
    reads_patches = False

    def __init__(self, description: Description, weights: Weights, paths: Sequence[LabelPath], width: int) -> None:
        self._description, self._weights = description, weights
        classes = torch.from_numpy(level_classes(paths))
        self._members = [SequenceModel(width, classes) for _ in range(description["classifiers"])]
        load_weights(nn.ModuleList(self._members), {name: weights[name] for name in weights.keys() - set(CHAIN)})
        self._transitions = Transitions(*(weights[name] for name in CHAIN))

    def evidence(self, features: Floats, patches: Patches | None = None, progress: Progress = silent) -> Evidence:
        whole = completeness(len(features), self._description["case_length"])
        return self._evidence([member.log_likelihood(features) for member in self._members], whole)

    def causal_evidence(
        self, features: Floats, patches: Patches | None = None, progress: Progress = silent
    ) -> Evidence:
        return self._evidence([member.causal_log_likelihood(features) for member in self._members], 1.0)

    def _evidence(self, by_member: Sequence[Floats], whole: float) -> Evidence:
        description, settings = self._description, self._description["decoder"]
        return Evidence.flat(
            np.mean(by_member, axis=0) * (settings["looks_per_segment"] / description["segment_length"]),
            self._transitions.with_ends_trusted(whole**2),
            settings["temperature"],
        )

    def stored(self) -> tuple[Description, Weights]:
        return dict(self._description), self._weights
