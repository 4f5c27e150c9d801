"""The jobs that forecast with pictures, or learn from them. The compact agents are trained with the classifier."""

from typing import Any

from msgspec import Struct

from indexer.features.learnable import if_same_training_data
from indexer.forecasting.outlook import Guess, Outlook
from indexer.jobs.kinds import JobKind, Options
from indexer.jobs.repeats import always


class ForecastOptions(Options, frozen=True):
    second: int
    revision: int
    forecaster: int  # its number
    previews: bool
    as_it_looked: bool = False
    trains: bool = False  # a project's first preview has to train the generator


class GeneratedFrame(Struct):
    seconds: int  # ahead
    url: str
    state: Guess


class GeneratedChange(Struct):
    state: Guess  # with its chance of being the next label
    url: str | None = None  # None if no other case shows that label
    differs: bool = False  # from the present frame
    precedent_url: str | None = None  # the moment of another case whose instrument it shows


class ForecastResult(Outlook):
    frames: list[GeneratedFrame] = []
    changes: list[GeneratedChange] = []
    source: str = ""  # see `generated_frames.source_of`


class PictureTrainingOptions(Options, frozen=True):
    """What is left out depends on whether there is a GPU."""

    base: str = ""  # a pretrained model's name or folder
    updates: int | None = None
    moments: int | None = None  # to score on
    seed: int = 0
    perceptual: bool = False  # also score a generator by LPIPS, FID and KID


class ForecasterSummary(Struct):
    number: int
    active: bool
    kind: str
    description: str
    cases: list[str]
    scores: dict[str, Any]


class GeneratorSummary(Struct):
    description: str
    cases: list[str]
    scores: dict[str, Any]


class ForecastScores(Struct):
    """From labels alone, beside the same `with_frames`."""

    cases: list[str]
    horizons: dict[str, Any]
    skill: float
    next: list[dict[str, Any] | None]  # these two have an entry for each level
    change_s: list[dict[str, Any] | None]
    remaining_s: dict[str, Any]
    with_frames: dict[str, Any] | None
    as_it_looked: dict[str, Any] | None = None  # see `CausalScoreboard`


def _queue(options: ForecastOptions) -> str:
    return "training" if options.trains else "gpu"


FORECAST = JobKind(
    name="forecast",
    title="Forecast",
    queue=_queue,
    options=ForecastOptions,
    result=ForecastResult,
    handler="indexer.forecasting.running_the_loop.run",
    answers_repeat=always,
    template="forecasting/forecast_job.html",
)
TRAIN_VLM = JobKind(
    name="train_vlm",
    title="Train VLM agents",
    queue="training",
    options=PictureTrainingOptions,
    result=ForecasterSummary,
    handler="indexer.forecasting.picture_training.train_vlm",
    answers_repeat=if_same_training_data,
    admins_only=True,
    template="forecasting/training_job.html",
)
TRAIN_GENERATOR = JobKind(
    name="train_generator",
    title="Train the generator",
    queue="training",
    options=PictureTrainingOptions,
    result=GeneratorSummary,
    handler="indexer.forecasting.generator_training.train_generator",
    answers_repeat=if_same_training_data,
    admins_only=True,
    template="forecasting/training_job.html",
)
