"""From labelled recordings to a model, with any preset."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inference.classifiers.protocol import Preset, TrainingTask
from inference.classifiers.stalnet.preset import DEFAULT
from inference.errors import InferenceError
from inference.evaluation.scoring import score
from inference.features.familiarity import Familiarity
from inference.features.spec import FeatureSpec
from inference.features.tuning_folder import TuningFolder
from inference.folds import with_labels
from inference.model import Model
from inference.progress import Plot, Progress, no_plot, silent
from inference.recording import UNLABELLED, LabelPath, Labels, Recording


@dataclass(frozen=True)
class Recipe:
    preset: Preset = DEFAULT
    seed: int = 0
    # These three are described in `TrainingTask`.
    fine_tune: bool | None = None
    tuning: TuningFolder | None = None
    more_timelines: Sequence[Labels] = ()

    def train(
        self,
        recordings: Sequence[Recording],
        paths: Sequence[LabelPath],
        spec: FeatureSpec,
        progress: Progress = silent,
        plot: Plot = no_plot,
        *,
        validate: bool = True,
    ) -> Model:
        """Without `validate`, a preset may skip the work of scoring itself."""
        recordings = with_labels(recordings)
        _check(recordings, paths)
        task = TrainingTask(
            recordings,
            paths,
            spec,
            self.more_timelines,
            self.seed,
            self.fine_tune,
            self.tuning,
            validate,
            progress,
            plot,
        )
        trained = self.preset.train(task)
        return Model(
            paths=list(paths),
            spec=spec,
            preset=self.preset.name,
            seed=self.seed,
            scores=score(trained.held_out, paths) if trained.held_out else {},
            classifier=trained.classifier,
            familiarity=Familiarity.learn(trained.features),
            held_out=trained.held_out,
            tuned_encoder=trained.tuned_encoder,
        )


DEFAULT_RECIPE = Recipe()


def _check(recordings: Sequence[Recording], paths: Sequence[LabelPath]) -> None:
    if not recordings:
        raise InferenceError("There are no labels to learn from: no case has both video and a labelled timeline.")
    for recording in recordings:
        if recording.features.shape != (len(recording.labels), recordings[0].features.shape[-1]):
            raise InferenceError(f"The features of {recording.name} do not match its labels or the other cases.")
        if recording.labels.min() < UNLABELLED or recording.labels.max() >= len(paths):
            raise InferenceError(f"{recording.name} has a label that is not in the taxonomy.")
        if not np.isfinite(recording.features).all():
            raise InferenceError(f"The encoder gave features that are not finite for {recording.name}.")
