"""The trained detector of a model's event types."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from inference.classifiers.stalnet.patch_network import Known, PatchNetwork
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

# What scores each frame on its own: a patch network or, where there are no patches, the weights of `fit_scene`.
FrameModel = PatchNetwork | Floats


def frame_cues(
    model: FrameModel, features: Floats, patches: Patches | None, progress: Progress, known: Known | None = None
) -> Floats:
    if not isinstance(model, PatchNetwork):
        return combining.cues(scene_scores(model, features))
    if not (patches and len(patches.frame_of_sample) == len(features)):
        raise InferenceError("This model needs the patches of every frame.")
    return combining.cues(model.log_likelihood(patches, progress, known))


@dataclass(frozen=True, eq=False)
class EventDetector:
    types: Sequence[TypeScores]  # their names, and how each did on cases held out during training
    spec: FeatureSpec  # never of a fine-tuned encoder, which has learned to drop what the labels do not need
    frame_model: FrameModel
    weights: Floats  # [types, cues]
    briefest: float = 1  # the usual length, in samples, of the type whose ranges are the shortest
    _known: Known = field(default_factory=dict)  # refining asks about much the same frames again

    @property
    def reads_patches(self) -> bool:
        return isinstance(self.frame_model, PatchNetwork)

    def predict(self, features: Floats, patches: Patches | None = None, progress: Progress = silent) -> Floats:
        """Each type's probability [types, T], from the features [T, D] of a case's parts joined in order."""
        cues = frame_cues(self.frame_model, features, patches, progress, self._known)
        return combining.probabilities(self.weights, cues)

    def stored(self) -> tuple[Description, Weights]:
        model = self.frame_model
        weights = weights_of(model) if isinstance(model, PatchNetwork) else {"linear": model}
        description = {"types": self.types, "reads_patches": self.reads_patches, "briefest": self.briefest}
        return description, weights | {"cues": self.weights}

    @classmethod
    def restore(cls, description: Description, weights: Weights, spec: FeatureSpec, width: int) -> Self:
        types, cues, briefest = description["types"], weights.pop("cues"), float(description.get("briefest", 1))
        if description["reads_patches"]:
            network = PatchNetwork(new_encoder(spec.encoder, spec.height, spec.width), len(types))
            load_weights(network, weights)
            detector, fits = cls(types, spec, network, cues, briefest), True
        else:
            detector, fits = (
                cls(types, spec, weights["linear"], cues, briefest),
                weights["linear"].shape == (width + 1, len(types)),
            )
        if not fits or cues.shape != (len(types), combining.CUES):
            raise ValueError("its event types do not match its weights")
        return detector
