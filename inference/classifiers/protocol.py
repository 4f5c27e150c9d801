"""What every kind of classifier offers. `presets.py` lists the kinds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from inference.decoding.causal import decode_causally
from inference.decoding.evidence import Evidence, decode
from inference.evaluation.scoring import DecodedCase
from inference.features.encoder import Encoder
from inference.features.spec import FeatureSpec
from inference.features.tuning_folder import TuningFolder, features_through
from inference.model_folder import Description, Weights
from inference.progress import Plot, Progress, no_plot, silent
from inference.recording import Floats, LabelPath, Labels, Patches, Recording


class Classifier(Protocol):
    @property
    def reads_patches(self) -> bool: ...

    def evidence(self, features: Floats, patches: Patches | None = None, progress: Progress = silent) -> Evidence:
        """For one case, from the features [T, D] of its parts joined in order. Without patches, it is rougher."""

    def causal_evidence(
        self, features: Floats, patches: Patches | None = None, progress: Progress = silent
    ) -> Evidence:
        """The same, but what it says of a sample depends on no later one, nor on how many there are."""

    def stored(self) -> tuple[Description, Weights]:
        """What `Preset.restore` needs to make it again."""


@dataclass(frozen=True, eq=False)
class TrainingTask:
    recordings: Sequence[Recording]  # each has some labels
    paths: Sequence[LabelPath]
    spec: FeatureSpec
    more_timelines: Sequence[Labels] = ()  # of cases without video
    seed: int = 0
    fine_tune: bool | None = None  # whether the encoder learns too; None leaves that to the preset
    tuning: TuningFolder | None = None  # for a preset that has to see the frames again to fine-tune
    validate: bool = True  # without it, a preset may skip the work of scoring itself
    progress: Progress = silent
    plot: Plot = no_plot


@dataclass(frozen=True, eq=False)
class Trained:
    classifier: Classifier
    features: Sequence[Floats]  # of the training cases, as the classifier saw them
    held_out: Sequence[DecodedCase] = ()  # training cases, each decoded by a classifier that did not learn from it
    tuned_encoder: Encoder | None = None

    def decode(self, recording: Recording, tuning: TuningFolder | None) -> DecodedCase:
        features = features_through(self.tuned_encoder, recording, tuning)
        decoding = decode(self.classifier.evidence(features, recording.patches))
        causal = decode_causally(self.classifier.causal_evidence(features, recording.patches))
        return DecodedCase(recording.name, recording.labels, decoding, causal)


class Preset(Protocol):
    """One way to make a classifier."""

    @property
    def name(self) -> str:
        """In `PRESETS`."""

    def patch_cases(self, timelines: Sequence[Labels], paths: Sequence[LabelPath], spec: FeatureSpec) -> set[int]:
        """Which of the cases with these timelines have to come with their patches."""

    def train(self, task: TrainingTask) -> Trained: ...

    def restore(
        self, description: Description, weights: Weights, paths: Sequence[LabelPath], spec: FeatureSpec, width: int
    ) -> Classifier:
        """`width` is the number of features in a sample."""
