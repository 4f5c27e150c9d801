"""The jobs that train and evaluate STALNet and the forecaster on a project's trusted timelines."""

from dataclasses import replace

import msgspec
from django.db.models import QuerySet

from annotations.errors import Refusal
from annotations.models import Case
from indexer.features.event_set import EventSet, event_set
from indexer.features.learnable import cases_named, has_labelled_video
from indexer.features.training_set import TrainingSet, training_set
from indexer.forecasting import compact_training as forecasting
from indexer.forecasting.held_out_prelabels import NO_PRELABELS, HeldOutPrelabels
from indexer.forecasting.jobs import ForecastScores
from indexer.forecasting.schedules import schedule_of
from indexer.jobs.effects import publishing, taking_effect
from indexer.media.sources import verified_path
from indexer.models import Forecaster, HeldOutCase, Job, ModelVersion
from indexer.prelabelling import versions
from indexer.training import held_out, retraining, tuning_folders
from indexer.training.jobs import (
    EVALUATE,
    EVALUATE_FORECASTS,
    TRAIN,
    ClassifierScores,
    ForecastEvaluationOptions,
    LearningOptions,
    TrainingOptions,
    TrainingResult,
)
from indexer.training.registering import compare_with_active, register
from inference.classifiers.presets import preset_named
from inference.evaluation.report import report
from inference.events.training import EventRecipe
from inference.features.spec import FeatureSpec
from inference.features.tuning_folder import TuningFolder
from inference.progress import Progress, shares, within
from inference.training import cross_validation
from inference.training.recipe import Recipe

NO_VIDEO = "None of the labels have their video, so there is no STALNet to pre-label with: only a forecaster."


@TRAIN.handles
def train(job: Job, options: TrainingOptions, progress: Progress) -> TrainingResult:
    reserved = retraining.plan_of(job.project).reserved_cases.values_list("name", flat=True)
    exclude = [*options.exclude, *reserved]
    labelled, left_out = job.project.cases.exclude(trusted_revision=None), cases_named(job.project, exclude)
    if labelled.exists() and not labelled.exclude(pk__in=left_out).exists():
        raise Refusal(f"Every labelled case of {job.project} is excluded, or kept for comparing models.")
    if not has_labelled_video(job.project, left_out):
        if not Forecaster.objects.filter(job=job).exists():
            cohort = _fit_forecasters(job, options, _spec(job, options), left_out, NO_PRELABELS, progress)
            forecasting.register_alone(cohort)
        forecasters = forecasting.summaries(job)
        return TrainingResult(id=None, verdict=NO_VIDEO, cases=forecasters[0].cases, forecasters=forecasters)
    version = ModelVersion.with_deleted.filter(job=job).first() or _train(job, options, left_out, progress)
    return TrainingResult(**msgspec.structs.asdict(versions.describe(version)), forecasters=forecasting.summaries(job))


@EVALUATE.handles
def evaluate(job: Job, options: LearningOptions, progress: Progress) -> ClassifierScores:
    spec = _spec(job, options)
    data, reviewed = _data(job, options, spec, None, within(progress, 0, 0.3))
    labelling, detecting = shares(within(progress, 0.3, 1), [1, bool(reviewed.types)])
    recipe = _recipe(job, options, spec, data)
    scores = cross_validation.cross_validate(data.recordings, data.paths, spec, recipe=recipe, progress=labelling)
    events = _event_recipe(options, spec, reviewed).cross_validate(
        reviewed.cases, cross_validation.MAX_FOLDS, detecting
    )
    return ClassifierScores(**scores, events=list(map(dict, events)))


@EVALUATE_FORECASTS.handles
def evaluate_forecasts(job: Job, options: ForecastEvaluationOptions, progress: Progress) -> ForecastScores:
    spec, schedule, prelabels = _spec(job, options), schedule_of(options.horizons), NO_PRELABELS
    if options.as_it_looked and has_labelled_video(job.project, Case.objects.none()):
        prelabels, progress = (
            _held_out_prelabels(job, options, spec, within(progress, 0, 0.8)),
            within(progress, 0.8, 1),
        )
    return forecasting.evaluate(job, spec, schedule, options.seed, progress, prelabels)


def _held_out_prelabels(job: Job, options: LearningOptions, spec: FeatureSpec, progress: Progress) -> HeldOutPrelabels:
    data = training_set(job.project, spec, preset_named(options.preset), within(progress, 0, 0.3))
    if len(data.recordings) < 2:
        return NO_PRELABELS
    recipe, rest = _recipe(job, options, spec, data), within(progress, 0.3, 1)
    cases = cross_validation.decode_held_out(data.recordings, data.paths, spec, recipe=recipe, progress=rest)
    return HeldOutPrelabels(cases, data.label_ids, spec.interval_us)


def _train(job: Job, options: TrainingOptions, left_out: QuerySet[Case], progress: Progress) -> ModelVersion:
    spec = _spec(job, options)
    data, reviewed = _data(job, options, spec, left_out, within(progress, 0, 0.4))
    labelling, detecting = shares(within(progress, 0.4, 0.88), [1, bool(reviewed.types)])
    model = _recipe(job, options, spec, data).train(data.recordings, data.paths, spec, labelling, job.plot)
    if reviewed.types:
        model = replace(model, events=_event_recipe(options, spec, reviewed).train(reviewed.cases, detecting, job.plot))
    learned = dict(zip(data.revisions, data.case_features, strict=True))
    learned |= {each.revision: each.samples for each in reviewed.sources if each.revision not in learned}
    data.recordings.clear()  # the forecasters load the features again, and a large library has no room for both
    prelabels = HeldOutPrelabels(model.held_out, data.label_ids, spec.interval_us)
    cohort = _fit_forecasters(job, options, spec, left_out, prelabels, within(progress, 0.88, 0.98))
    version = ModelVersion(
        project=job.project,
        job=job,
        encoder=spec.encoder,
        preset=options.preset,
        fine_tuned=model.tuned_encoder is not None,
        synthetic=job.project.synthetic,
        case_count=len(learned),
        label_ids=data.label_ids,
        event_type_ids=[each.pk for each in reviewed.types],
        event_scores=model.events.types if model.events else [],
        video_hashes=[video.sha256 for each in learned.values() for video in each.videos],
        scores=model.scores,
        report=report(model.held_out, data.paths),
    )
    model.save(version.folder, provenance={"training_revisions": [revision.pk for revision in learned]})
    with publishing(version.folder, *cohort.save()):
        compare_with_active(version, within(progress, 0.98, 1))
        with taking_effect(job):
            register(version, job.created_by, activate=options.activate)
            cohort.register(version)
            version.training_revisions.set(learned)
            cases = {
                each.case.name: (revision, each.grid)
                for each, revision in zip(data.case_features, data.revisions, strict=True)
            }
            rows = (held_out.record(version, *cases[each.name], each.truth, each.decoding) for each in model.held_out)
            HeldOutCase.objects.bulk_create(rows)
    return version


def _data(
    job: Job, options: LearningOptions, spec: FeatureSpec, left_out: QuerySet[Case] | None, progress: Progress
) -> tuple[TrainingSet, EventSet]:
    """Events go first: the pass that finds their patches also leaves the features that the labels need."""
    reviewed = event_set(job.project, spec, within(progress, 0, 0.5), left_out=left_out)
    rest = within(progress, 0.5 * bool(reviewed.types), 1)
    return training_set(job.project, spec, preset_named(options.preset), rest, left_out=left_out), reviewed


def _fit_forecasters(
    job: Job,
    options: LearningOptions,
    spec: FeatureSpec,
    left_out: QuerySet[Case],
    prelabels: HeldOutPrelabels,
    progress: Progress,
) -> forecasting.ForecasterCohort:
    return forecasting.fit_cohort(job, spec, left_out, schedule_of(options.horizons), options.seed, progress, prelabels)


def _recipe(job: Job, options: LearningOptions, spec: FeatureSpec, data: TrainingSet) -> Recipe:
    tuning = None
    if options.fine_tune:
        videos = {each.case.name: list(map(verified_path, each.videos)) for each in data.case_features}
        tuning = TuningFolder(tuning_folders.folder_of(job), videos, spec)
    return Recipe(preset_named(options.preset), options.seed, options.fine_tune, tuning, data.more_timelines)


def _event_recipe(options: LearningOptions, spec: FeatureSpec, reviewed: EventSet) -> EventRecipe:
    return EventRecipe([each.name for each in reviewed.types], spec, options.seed, options.fine_tune)


def _spec(job: Job, options: LearningOptions) -> FeatureSpec:
    """The encoder that was asked for; or else the one that the project uses, whose features are cached."""
    active = versions.active_model(job.project)
    encoder = options.encoder or (active.encoder if active else FeatureSpec().encoder)
    return FeatureSpec(encoder=encoder, interval_us=job.project.sampling_interval_us)
