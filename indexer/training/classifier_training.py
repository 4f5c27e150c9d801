"""The jobs that train and evaluate STALNet and the forecaster on a project's trusted timelines."""

import logging
from typing import Any

import torch

from annotations.errors import Refusal
from indexer.features.training_set import TrainingSet, training_set
from indexer.forecasting import compact_training as forecasting
from indexer.forecasting.corpus import has_labelled_video
from indexer.jobs.effects import publishing, taking_effect
from indexer.media.sources import verified_path
from indexer.models import HeldOutCase, Job, ModelVersion
from indexer.prelabelling import versions
from indexer.training import held_out, retraining, tuning_folders
from indexer.training.registering import compare_with_active, register
from inference.classifiers.presets import preset_named
from inference.classifiers.stalnet.preset import MIN_CASES_TO_TUNE
from inference.devices import best_device
from inference.evaluation.report import report
from inference.features.spec import FeatureSpec
from inference.features.tuning_folder import TuningFolder
from inference.model import Model
from inference.progress import Progress, within
from inference.training import cross_validation
from inference.training.recipe import Recipe

logger = logging.getLogger(__name__)

NO_VIDEO = "None of the labels have their video, so there is no STALNet to pre-label with: only a forecaster."


def train(job: Job, progress: Progress) -> dict[str, Any]:
    """Options: `exclude` (case names), `encoder`, `preset`, `fine_tune`, `seed`, `activate` and `horizons`."""
    reserved = retraining.plan_of(job.project).reserved_cases.values_list("name", flat=True)
    exclude = [*job.options.get("exclude", []), *reserved]
    labelled = job.project.cases.exclude(trusted_revision=None)
    if labelled.exists() and not labelled.exclude(name__in=exclude).exists():
        raise Refusal(f"Every labelled case of {job.project} is excluded, or kept for comparing models.")
    if not has_labelled_video(job.project, exclude):
        forecasting.train_forecasters(job, _spec(job), exclude, progress)
        forecasters = forecasting.summaries(job)
        return {"id": None, "verdict": NO_VIDEO, "cases": forecasters[0]["cases"], "forecasters": forecasters}
    version = ModelVersion.with_deleted.filter(job=job).first() or _train(job, exclude, progress)
    return versions.describe(version) | {"forecasters": forecasting.summaries(job)}


def evaluate(job: Job, progress: Progress) -> dict[str, Any]:
    """Options: `encoder`, `preset`, `fine_tune` and `seed`."""
    spec = _spec(job)
    data = training_set(job.project, spec, [], within(progress, 0, 0.3))
    recipe = _recipe(job, spec, data, fine_tune=job.options.get("fine_tune", False))
    return cross_validation.cross_validate(
        data.recordings, data.paths, spec, recipe=recipe, progress=within(progress, 0.3, 1)
    )


def evaluate_forecasts(job: Job, progress: Progress) -> dict[str, Any]:
    """Options: `encoder`, `seed` and `horizons`."""
    return forecasting.evaluate(job, _spec(job), progress)


def _train(job: Job, exclude: list[str], progress: Progress) -> ModelVersion:
    spec = _spec(job)
    data = training_set(job.project, spec, exclude, within(progress, 0, 0.5))
    cohort = forecasting.fit_cohort(job, spec, exclude, within(progress, 0.5, 0.6))
    preset, model = job.options.get("preset", "default"), _fit(job, spec, data, within(progress, 0.6, 0.98))
    version = ModelVersion(
        project=job.project,
        job=job,
        encoder=spec.encoder,
        preset=preset,
        fine_tuned=model.tuned_encoder is not None,
        synthetic=job.project.synthetic,
        case_count=len(data.revisions),
        label_ids=data.label_ids,
        video_hashes=[video.sha256 for footage in data.footage for video in footage.videos],
        scores=model.scores,
        report=report(model.held_out, data.paths),
    )
    model.save(version.folder, provenance={"training_revisions": [revision.pk for revision in data.revisions]})
    with publishing(version.folder, *cohort.save()):
        compare_with_active(version, within(progress, 0.98, 1))
        with taking_effect(job):
            register(version, job)
            cohort.register(version)
            version.training_revisions.set(data.revisions)
            cases = {
                footage.case.name: (revision, footage.grid)
                for footage, revision in zip(data.footage, data.revisions, strict=True)
            }
            rows = (held_out.record(version, *cases[each.name], each.truth, each.decoding) for each in model.held_out)
            HeldOutCase.objects.bulk_create(rows)
    return version


def _fit(job: Job, spec: FeatureSpec, data: TrainingSet, progress: Progress) -> Model:
    def fit(*, fine_tune: bool) -> Model:
        recipe = _recipe(job, spec, data, fine_tune=fine_tune)
        return recipe.train(data.recordings, data.paths, spec, progress, job.plot)

    # On a GPU fine-tuning is cheap enough to try every time; the better of the two candidates is kept.
    is_open = "fine_tune" not in job.options and job.options.get("preset", "default") == "default"
    if is_open and best_device().type == "cuda" and len(data.recordings) >= MIN_CASES_TO_TUNE:
        try:
            return fit(fine_tune=True)
        except (torch.OutOfMemoryError, OSError) as error:
            logger.warning("Job %s had no room to fine-tune, so it keeps the frozen encoder: %s", job.pk, error)
            tuning_folders.discard(job)
    return fit(fine_tune=job.options.get("fine_tune", False))


def _recipe(job: Job, spec: FeatureSpec, data: TrainingSet, *, fine_tune: bool) -> Recipe:
    tuning = None
    if fine_tune:
        videos = {footage.case.name: list(map(verified_path, footage.videos)) for footage in data.footage}
        tuning = TuningFolder(tuning_folders.folder_of(job), videos, spec)
    return Recipe(preset_named(job.options.get("preset", "default")), job.options.get("seed", 0), tuning)


def _spec(job: Job) -> FeatureSpec:
    """The encoder that was asked for; or else the one that the project uses, whose features are cached."""
    active = versions.active_model(job.project)
    encoder = job.options.get("encoder") or (active.encoder if active else FeatureSpec().encoder)
    return FeatureSpec(encoder=encoder, interval_us=job.project.sampling_interval_us)
