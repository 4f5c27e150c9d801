"""The trained detector of a model's event types."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from inference.classifiers.stalnet.patch_network import PatchNetwork
from inference.classifiers.weights import load_weights, weights_of
from inference.errors import InferenceError
from inference.events import combining
from inference.events.scene import scene_scores
from inference.events.scores import TypeScores
from inference.features.encoder import new_encoder
from inference.features.spec import FeatureSpec
from inference.model_folder import Description, Weights
from inference.progress import Progress, silent
from inference.recording import Floats, Patches


@dataclass(frozen=True, eq=False)
class FrameModels:
    """What scores each frame on its own."""

    scene: Floats  # see `fit_scene`
    close_up: PatchNetwork | None

    def cues(self, features: Floats, patches: Patches | None, progress: Progress = silent) -> Floats:
        sources = [scene_scores(self.scene, features)]
        if self.close_up:
            if not (patches and len(patches.frame_of_sample) == len(features)):
                raise InferenceError("This model needs the patches of every frame.")
            sources.append(self.close_up.log_likelihood(patches, progress))
        return combining.cues(sources)


@dataclass(frozen=True, eq=False)
class EventDetector:
    types: Sequence[TypeScores]  # their names, and how each did on cases held out during training
    spec: FeatureSpec  # never of a fine-tuned encoder, which has learned to drop what the labels do not need
    frame_models: FrameModels
    weights: Floats  # [types, cues]

    @property
    def reads_patches(self) -> bool:
        return self.frame_models.close_up is not None

    def predict(self, features: Floats, patches: Patches | None = None, progress: Progress = silent) -> Floats:
        """Each type's probability [types, T], from the features [T, D] of a case's parts joined in order."""
        return combining.probabilities(self.weights, self.frame_models.cues(features, patches, progress))

    def stored(self) -> tuple[Description, Weights]:
        close_up = self.frame_models.close_up
        weights = {"scene": self.frame_models.scene, "cues": self.weights}
        return {"types": self.types, "reads_patches": self.reads_patches}, weights | (
            {f"patches.{name}": array for name, array in weights_of(close_up).items()} if close_up else {}
        )

    @classmethod
    def restore(cls, description: Description, weights: Weights, spec: FeatureSpec, width: int) -> Self:
        types, scene, cues, close_up = description["types"], weights.pop("scene"), weights.pop("cues"), None
        if description["reads_patches"]:
            close_up = PatchNetwork(new_encoder(spec.encoder, spec.height, spec.width), len(types))
            load_weights(close_up, {name.removeprefix("patches."): array for name, array in weights.items()})
        cue_count = combining.cue_count(sources=1 + bool(close_up))
        if (scene.shape, cues.shape) != ((width + 1, len(types)), (len(types), cue_count)):
            raise ValueError("its event types do not match its weights")
        return cls(types, spec, FrameModels(scene, close_up), cues)
