"""The default classifier: sequence models for every level, a patch network for the short ones, and a decoder."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Self

import numpy as np
import torch
from torch import nn

from inference.classifiers.stalnet.causal_model import CausalModel
from inference.classifiers.stalnet.patch_network import Known, PatchNetwork
from inference.classifiers.stalnet.sequence_model import SequenceModel
from inference.classifiers.stalnet.step_model import StepModel
from inference.classifiers.weights import load_weights, weights_of
from inference.decoding.decoder import Decoder, DecoderSettings, LevelScores
from inference.decoding.evidence import Evidence
from inference.decoding.transitions import LevelCounts
from inference.features.encoder import new_encoder
from inference.features.spec import FeatureSpec
from inference.hierarchy import level_nodes
from inference.model_folder import Description, Weights
from inference.progress import Progress, silent
from inference.recording import Floats, LabelPath, Labels, Patches

SEQUENCE_WEIGHT = 0.5  # beside the patch network, which is the better judge of a short level


@dataclass(frozen=True, eq=False)
class Networks:
    classes: Labels  # [levels, K]; see `LevelScores`
    sequence_models: Sequence[Sequence[SequenceModel]]  # an ensemble for each level
    short_levels: Sequence[int]
    patch_network: PatchNetwork | None
    causal_model: CausalModel | None = None  # for the top level; a model that an earlier release stored has none
    _known: Known = field(default_factory=dict)  # a case is labelled several times over, from much the same frames

    def scores(self, features: Floats, patches: Patches | None, progress: Progress = silent) -> list[LevelScores]:
        levels = [np.mean([model.log_likelihood(features) for model in each], axis=0) for each in self.sequence_models]
        return self._with_patches(levels, patches, progress)

    def causal_scores(
        self, features: Floats, patches: Patches | None, progress: Progress = silent
    ) -> list[LevelScores]:
        top, *below = self.sequence_models
        ensembles: list[Sequence[StepModel]] = [[self.causal_model] if self.causal_model else top, *below]
        levels = [np.mean([model.causal_log_likelihood(features) for model in each], axis=0) for each in ensembles]
        return self._with_patches(levels, patches, progress)

    def _with_patches(self, levels: list[Floats], patches: Patches | None, progress: Progress) -> list[LevelScores]:
        if self.patch_network and patches:
            edges = np.cumsum([levels[level].shape[1] for level in self.short_levels])[:-1]
            close_up = np.split(self.patch_network.log_likelihood(patches, progress, self._known), edges, axis=1)
            for level, own in zip(self.short_levels, close_up, strict=True):
                levels[level] = own + SEQUENCE_WEIGHT * levels[level]
        return list(map(LevelScores, levels, self.classes))

    def as_module(self) -> nn.Module:
        levels = nn.ModuleList(map(nn.ModuleList, self.sequence_models))
        modules = {"levels": levels, "patches": self.patch_network, "causal": self.causal_model}
        return nn.ModuleDict({name: module for name, module in modules.items() if module})


@dataclass(frozen=True, eq=False)
class StalnetClassifier:
    networks: Networks
    decoder: Decoder
    settings: Sequence[DecoderSettings]  # for each level

    @property
    def reads_patches(self) -> bool:
        return self.networks.patch_network is not None

    def evidence(self, features: Floats, patches: Patches | None = None, progress: Progress = silent) -> Evidence:
        return self.decoder.evidence(self.networks.scores(features, patches, progress), self.settings)

    def causal_evidence(
        self, features: Floats, patches: Patches | None = None, progress: Progress = silent
    ) -> Evidence:
        return self.decoder.causal_evidence(self.networks.causal_scores(features, patches, progress), self.settings)

    def stored(self) -> tuple[Description, Weights]:
        description = {
            "members": len(self.networks.sequence_models[0]),
            "short_levels": list(self.networks.short_levels),
            "causal_model": self.networks.causal_model is not None,
            "levels": list(map(asdict, self.settings)),
            "case_length": self.decoder.case_length,
        }
        weights = weights_of(self.networks.as_module()) | {
            "classes": self.networks.classes,
            "timing": self.decoder.timing,
        }
        for level, counts in enumerate(self.decoder.counts):
            weights |= {f"counts.{level}.{name}": array for name, array in asdict(counts).items()}
        return description, weights

    @classmethod
    def restore(
        cls, description: Description, weights: Weights, paths: Sequence[LabelPath], spec: FeatureSpec, width: int
    ) -> Self:
        classes, short_levels = weights.pop("classes"), description["short_levels"]
        counts = [
            LevelCounts(*(weights.pop(f"counts.{level}.{each.name}") for each in fields(LevelCounts)))
            for level in range(len(classes))
        ]
        decoder = Decoder(level_nodes(paths), counts, weights.pop("timing"), description["case_length"])
        sizes = classes.max(axis=1) + 1
        ensembles = [
            [SequenceModel(width, torch.arange(size)[None]) for _ in range(description["members"])] for size in sizes
        ]
        patch_network = None
        if short_levels:
            encoder = new_encoder(spec.encoder, spec.height, spec.width)
            patch_network = PatchNetwork(encoder, int(sizes[short_levels].sum()))
        causal_model = CausalModel(width, int(sizes[0])) if description.get("causal_model") else None
        networks = Networks(classes, ensembles, short_levels, patch_network, causal_model)
        load_weights(networks.as_module(), weights)
        return cls(networks, decoder, [DecoderSettings(**level) for level in description["levels"]])
