"""A trained model: a classifier, with all that it needs to be used on another day."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from inference import model_folder
from inference.classifiers.presets import preset_named
from inference.classifiers.protocol import Classifier
from inference.decoding.causal import decode_causally
from inference.decoding.evidence import Decoding, Evidence
from inference.errors import InferenceError
from inference.evaluation.scoring import DecodedCase, Scores
from inference.events.detector import EventDetector
from inference.features.familiarity import Familiarity
from inference.features.spec import ENCODER_FOLDER, FeatureSpec
from inference.model_folder import Description, Weights
from inference.progress import Progress, silent
from inference.recording import Floats, LabelPath, Patches

if TYPE_CHECKING:
    from inference.features.encoder import Encoder  # timm takes seconds to import

FORMAT_VERSION = 2
EVENT_WEIGHTS = "events."  # the start of their names


@dataclass(frozen=True, eq=False)
class Model:
    paths: list[LabelPath]
    spec: FeatureSpec  # of a loaded model, this names its fine-tuned encoder's folder if it has one
    preset: str
    seed: int
    scores: Scores  # on cases held out during training; empty if there was only one
    classifier: Classifier
    familiarity: Familiarity
    events: EventDetector | None = None
    # Only a model that has just been trained has these two.
    held_out: Sequence[DecodedCase] = ()  # what `scores` were computed from
    tuned_encoder: "Encoder | None" = None

    @property
    def reads_patches(self) -> bool:
        """Whether a pre-label needs the patches that come with the features of `spec`."""
        events = self.events if not self.tuned_encoder else None
        return self.classifier.reads_patches or bool(events and events.reads_patches and events.spec == self.spec)

    def predict(self, features: Floats, patches: Patches | None = None, progress: Progress = silent) -> Evidence:
        """The evidence for one case, from the features [T, D] of its parts joined in order."""
        self._check(features, patches)
        evidence = self.classifier.evidence(features, patches, progress)
        return replace(evidence, unfamiliar=self.familiarity.is_unfamiliar(features))

    def label_causally(self, features: Floats, patches: Patches | None = None, progress: Progress = silent) -> Decoding:
        """How the case looked after each sample; see `decode_causally`."""
        self._check(features, patches)
        return decode_causally(self.classifier.causal_evidence(features, patches, progress))

    def _check(self, features: Floats, patches: Patches | None) -> None:
        if not len(features) or features.shape[1:] != self.familiarity.landmarks.shape[1:]:
            raise InferenceError(f"This model needs at least one sample of features from {self.spec.encoder}.")
        if self.classifier.reads_patches and not (patches and len(patches.frame_of_sample) == len(features)):
            raise InferenceError("This model needs the patches of every frame.")

    def sketch(self, features: Floats) -> Evidence:
        """A quick first answer, from the features alone."""
        return self.classifier.evidence(features)

    def save(self, folder: Path, provenance: dict[str, Any]) -> None:
        description, weights = self.classifier.stored()
        description |= {
            "format_version": FORMAT_VERSION,
            "taxonomy": self.paths,
            "preprocessing": asdict(self.spec),
            "fine_tuned": self.tuned_encoder is not None,
            "preset": self.preset,
            "reads_patches": self.reads_patches,
            "seed": self.seed,
            "scores": self.scores,
            "provenance": provenance,
            "familiarity_limit": self.familiarity.limit,
        }
        if self.events:
            description["events"], own = self.events.stored()
            weights |= {EVENT_WEIGHTS + name: array for name, array in own.items()}
        with model_folder.writing(folder, description, weights | {"landmarks": self.familiarity.landmarks}) as draft:
            if self.tuned_encoder:
                self.tuned_encoder.save(draft / ENCODER_FOLDER)

    @classmethod
    def load(cls, folder: Path) -> Self:
        with model_folder.reading(folder) as description:
            if (version := description["format_version"]) not in range(1, FORMAT_VERSION + 1):
                raise InferenceError(
                    f"The model in {folder} has format {version}; this release reads up to {FORMAT_VERSION}."
                )
            weights = model_folder.read_weights(folder)
            paths, landmarks = [tuple(path) for path in description["taxonomy"]], weights.pop("landmarks")
            # The first release did not name the preset.
            preset = description.get("preset") or ("paper" if description["paper"] else "default")
            spec = FeatureSpec.of_model(folder, description)
            events = _restore_events(description, weights, landmarks.shape[1])
            return cls(
                paths=paths,
                spec=spec,
                preset=preset,
                seed=description["seed"],
                scores=description["scores"],
                classifier=preset_named(preset).restore(description, weights, paths, spec, landmarks.shape[1]),
                familiarity=Familiarity(landmarks, description["familiarity_limit"]),
                events=events,
            )


def _restore_events(description: Description, weights: Weights, width: int) -> EventDetector | None:
    """Takes the detector's own out of the weights."""
    if "events" not in description:
        return None
    names = [name for name in weights if name.startswith(EVENT_WEIGHTS)]
    own = {name.removeprefix(EVENT_WEIGHTS): weights.pop(name) for name in names}
    return EventDetector.restore(description["events"], own, FeatureSpec(**description["preprocessing"]), width)
