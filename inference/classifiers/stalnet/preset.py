"""How the default classifier is made."""

from dataclasses import replace

from inference.classifiers.protocol import Trained, TrainingTask
from inference.classifiers.stalnet.ensemble import Ensemble, train_ensemble
from inference.classifiers.stalnet.tuned import train_tuned
from inference.errors import InferenceError
from inference.evaluation.scoring import HEADLINE_SCORES, score
from inference.folds import split
from inference.progress import no_plot, within

MIN_CASES_TO_TUNE = 3


class DefaultPreset:
    name = "default"
    restore = Ensemble.restore

    def train(self, task: TrainingTask) -> Trained:
        """To fine-tune, it tries both ways without a third of the cases, then trains on all in the better way."""
        if not task.tuning:
            return train_ensemble(task)
        if len(task.recordings) < MIN_CASES_TO_TUNE:
            raise InferenceError(f"Fine-tuning needs at least {MIN_CASES_TO_TUNE} cases with both video and labels.")
        (training, held_out), *_ = split(task.recordings, 3)
        trial = replace(task, recordings=training, plot=no_plot)
        trials = (
            train_ensemble(replace(trial, progress=within(task.progress, 0, 0.05))),
            train_tuned(replace(trial, progress=within(task.progress, 0.05, 0.45)), task.tuning),
        )
        frozen, tuned = ([each.decode(case, task.tuning) for case in held_out] for each in trials)
        frozen_scores, tuned_scores = score(frozen, task.paths), score(tuned, task.paths)
        whole = replace(task, progress=within(task.progress, 0.45, 1))
        # A tie goes to the frozen encoder, whose features are cached.
        if sum(tuned_scores[name] - frozen_scores[name] for name in HEADLINE_SCORES) <= 0:
            return train_ensemble(whole)
        # Its own folds share their encoders' training cases, so only the trial's results are truly held out.
        return replace(train_tuned(whole, task.tuning), held_out=tuned)


DEFAULT = DefaultPreset()
