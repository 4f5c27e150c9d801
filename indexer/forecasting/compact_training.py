"""Training and evaluating the compact agents."""

import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from django.db.models import Max, QuerySet

from annotations.errors import Refusal
from annotations.models import Case
from indexer.forecasting.corpus import Corpus
from indexer.forecasting.held_out_prelabels import NO_PRELABELS, HeldOutPrelabels
from indexer.forecasting.jobs import ForecasterSummary, ForecastScores
from indexer.jobs.effects import publishing, taking_effect
from indexer.models import Forecaster, Job, ModelVersion
from inference.features.spec import FeatureSpec
from inference.forecast.causal_scoring import CausalScoreboard
from inference.forecast.compact.agents import CompactForecaster
from inference.forecast.compact.cross_validation import FRAMES, LABELS, cross_validate, fit_each, variants
from inference.forecast.schedule import Schedule
from inference.forecast.scoring import Scoreboard
from inference.progress import Progress, within

TRAINING_FOLDS, EVALUATION_FOLDS = 3, 10
SECONDS_TO_SCORE_IN_TRAINING = 30_000  # spread evenly; `evaluate` scores every one


@dataclass(frozen=True)
class ForecasterCohort:
    """The forecasters of one training, which stay in memory until the whole job has succeeded."""

    job: Job
    members: list[tuple[Forecaster, CompactForecaster]]
    provenance: dict[str, Any]

    def save(self) -> list[Path]:
        for row, model in self.members:
            model.save(row.folder, self.provenance | {"preprocessing": row.feature_spec, "scores": row.scores})
        return [row.folder for row, _ in self.members]

    def register(self, version: ModelVersion | None) -> None:
        """They come into use with their model; or at once, if they have none or would replace nothing."""
        forecasters = self.job.project.forecasters
        cohort = _next_number(self.job)
        for row, _ in self.members:
            row.cohort, row.model_version = cohort, version
            store(row, self.job, self.provenance["training_revisions"])
        if not version or version.active or not forecasters.ranked().exists():
            forecasters.use_only(cohort=cohort)


def register_alone(cohort: ForecasterCohort) -> None:
    """For a training job that makes no classifier."""
    with publishing(*cohort.save()), taking_effect(cohort.job):
        cohort.register(None)


def summaries(job: Job) -> list[ForecasterSummary]:
    """Of those that a job made, best first."""
    return [summary(forecaster) for forecaster in Forecaster.objects.filter(job=job).best_first()]


def evaluate(
    job: Job,
    spec: FeatureSpec,
    schedule: Schedule,
    seed: int,
    progress: Progress,
    prelabels: HeldOutPrelabels = NO_PRELABELS,
) -> ForecastScores:
    corpus = Corpus(job.project, spec, within(progress, 0, 0.2))
    if len(corpus.recordings) < 2:
        raise Refusal(f"It takes two labelled cases to hold one out, and {job.project} has one.")
    then = prelabels.scoreboard(corpus, schedule)
    board = cross_validate(
        corpus.recordings,
        corpus.tree,
        schedule,
        max_folds=EVALUATION_FOLDS,
        seed=seed,
        progress=within(progress, 0.2, 1),
        on_held_out=then.add,
    )
    if not (scores := _scores(board, then, LABELS)):
        raise Refusal(f"No case of {job.project} has two labelled seconds that are a horizon apart.")
    return ForecastScores(**scores, with_frames=_scores(board, then, FRAMES) or None)


def _scores(board: Scoreboard, then: CausalScoreboard, kind: str) -> dict[str, Any]:
    scores = board.scores(kind)
    return scores and scores | {"as_it_looked": then.scores(kind) or None}


def summary(forecaster: Forecaster) -> ForecasterSummary:
    return ForecasterSummary(
        number=forecaster.number,
        active=forecaster.active,
        kind=forecaster.kind,
        description=forecaster.get_kind_display(),
        cases=sorted(forecaster.training_revisions.values_list("timeline__case__name", flat=True)),
        scores=forecaster.scores,
    )


def store(forecaster: Forecaster, job: Job, revisions: list[int]) -> None:
    """Gives it the next number. The project must be locked."""
    forecaster.number = _next_number(job)
    forecaster.save()
    forecaster.training_revisions.set(revisions)


def _next_number(job: Job) -> int:
    return int(job.project.forecasters.aggregate(last=Max("number", default=0))["last"]) + 1


def fit_cohort(
    job: Job,
    spec: FeatureSpec,
    left_out: QuerySet[Case],
    schedule: Schedule,
    seed: int,
    progress: Progress,
    prelabels: HeldOutPrelabels = NO_PRELABELS,
) -> ForecasterCohort:
    corpus = Corpus(job.project, spec, within(progress, 0, 0.05), left_out=left_out)
    recordings, tree = corpus.recordings, corpus.tree
    scoring = within(progress, 0.05, 0.75)
    every = math.ceil(sum(len(each.labels) for each in recordings) / SECONDS_TO_SCORE_IN_TRAINING)
    then = prelabels.scoreboard(corpus, schedule)
    board = cross_validate(
        recordings,
        tree,
        schedule,
        max_folds=TRAINING_FOLDS,
        every=every,
        brief=True,
        seed=seed,
        progress=scoring,
        on_held_out=then.add,
    )
    kinds, members = variants(recordings), []
    models = fit_each([(recordings, kind) for kind in kinds], tree, schedule, seed, within(progress, 0.75, 1))
    for kind, model in zip(kinds, models, strict=True):
        row = Forecaster(project=job.project, job=job, kind=kind, label_ids=corpus.label_ids, feature_spec=asdict(spec))
        row.scores = _scores(board, then, kind)
        row.skill = row.scores.get("skill")
        members.append((row, model.with_blend(board.blends[kind])))
    return ForecasterCohort(job, members, corpus.provenance(recordings, seed))
