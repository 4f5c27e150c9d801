"""The jobs that train, score and import models."""

from typing import Any

from msgspec import UNSET, Struct, UnsetType

from indexer.features.learnable import if_same_training_data
from indexer.forecasting.jobs import ForecasterSummary, ForecastScores
from indexer.jobs.kinds import JobKind, Options
from indexer.jobs.repeats import never
from indexer.prelabelling.versions import ModelSummary


class LearningOptions(Options, frozen=True):
    encoder: str | None = None  # else the active model's
    preset: str = "default"
    fine_tune: bool | None = None  # if not given, the preset decides
    seed: int = 0
    horizons: str | None = None  # of forecasts


class TrainingOptions(LearningOptions, frozen=True):
    exclude: list[str] = []  # names of cases
    activate: bool = False  # whatever its scores


class ForecastEvaluationOptions(LearningOptions, frozen=True):
    as_it_looked: bool = True  # also from the video, which takes a STALNet for each fold


class TrainingResult(Struct, kw_only=True):
    """The fields of a `ModelSummary`, and the forecasters. Without video there is no model, and `id` is None."""

    id: int | None
    number: int | UnsetType = UNSET
    active: bool | UnsetType = UNSET
    verdict: str
    comparison: dict[str, Any] | UnsetType = UNSET
    encoder: str | UnsetType = UNSET
    preset: str | UnsetType = UNSET
    fine_tuned: bool | UnsetType = UNSET
    cases: list[str]
    scores: dict[str, Any] | UnsetType = UNSET
    synthetic: bool | UnsetType = UNSET
    new_labels: list[str] | UnsetType = UNSET
    new_levels: list[str] | UnsetType = UNSET
    new_event_types: list[str] | UnsetType = UNSET
    events: list[dict[str, Any]] | UnsetType = UNSET
    forecasters: list[ForecasterSummary]


class ClassifierScores(Struct):
    """Means over held-out cases for the whole path, the same for each level, and a row for each case."""

    accuracy: float
    macro_f1: float
    jaccard: float
    edit: float
    f1_at_10: float
    f1_at_25: float
    f1_at_50: float
    calibration_error: float
    levels: list[dict[str, float]]
    cases: list[dict[str, Any]]
    events: list[dict[str, Any]] = []  # a row for each type; see `inference.events.scores`


class ModelImportOptions(Options, frozen=True):
    file: str  # absolute, or within the home
    name: str  # for messages
    uploaded: bool = False  # so the file goes when the job ends
    activate: bool = False  # whatever its scores
    ask: bool = False  # leave it inactive if it would add labels


TRAIN = JobKind(
    name="train",
    title="Train",
    queue="training",
    options=TrainingOptions,
    result=TrainingResult,
    handler="indexer.training.classifier_training.train",
    answers_repeat=if_same_training_data,
    admins_only=True,
    clean_up=("indexer.training.tuning_folders.discard",),
    template="training/train_job.html",
    context="indexer.training.pages.model_job_context",
)
EVALUATE = JobKind(
    name="evaluate",
    title="Evaluate",
    queue="training",
    options=LearningOptions,
    result=ClassifierScores,
    handler="indexer.training.classifier_training.evaluate",
    answers_repeat=if_same_training_data,
    admins_only=True,
    clean_up=TRAIN.clean_up,
    template="training/evaluate_job.html",
)
EVALUATE_FORECASTS = JobKind(
    name="evaluate_forecasts",
    title="Evaluate forecasts",
    queue="training",
    options=ForecastEvaluationOptions,
    result=ForecastScores,
    handler="indexer.training.classifier_training.evaluate_forecasts",
    answers_repeat=if_same_training_data,
    admins_only=True,
    clean_up=TRAIN.clean_up,
    template="training/evaluate_forecasts_job.html",
    context="indexer.forecasting.pages.evaluation_context",
)
IMPORT_MODEL = JobKind(
    name="import_model",
    title="Import a model",
    queue="gpu",
    options=ModelImportOptions,
    result=ModelSummary,
    handler="indexer.training.importing.run",
    answers_repeat=never,
    admins_only=True,
    clean_up=("indexer.training.model_files.discard",),
    template="training/model_job.html",
    context=TRAIN.context,
)
