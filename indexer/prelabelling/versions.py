"""Which of a project's models is in use, and which cases are waiting for it."""

import json
from collections.abc import Iterable
from functools import partial
from typing import Any

from django.conf import settings
from django.db import transaction
from msgspec import Struct

from annotations import readings, timelines
from annotations.errors import Conflict, Refusal
from annotations.models import Case, Project, Status, User
from annotations.taxonomy.lookup import Taxonomy
from indexer.jobs.kinds import Options
from indexer.jobs.queue import enqueue
from indexer.models import Job, ModelVersion, Operation, Prelabel, Video
from indexer.prelabelling import new_labels
from indexer.prelabelling.jobs import PRELABEL, READ
from indexer.storage import files
from inference.features.spec import FeatureSpec
from inference.model_folder import DESCRIPTION_FILE


class ModelSummary(Struct):
    id: int
    number: int
    active: bool
    verdict: str
    comparison: dict[str, Any]
    encoder: str
    preset: str
    fine_tuned: bool
    cases: list[str]
    scores: dict[str, Any]
    synthetic: bool
    new_labels: list[str]  # which making it active would add to the project
    new_levels: list[str]
    new_event_types: list[str] = []
    events: list[dict[str, Any]] = []  # the held-out scores of each type that it detects


def active_model(project: Project) -> ModelVersion | None:
    return project.model_versions.filter(active=True).first()


def require_model(project: Project) -> ModelVersion:
    if version := active_model(project):
        return version
    raise Refusal(f"{project} has no model yet. Train one first.")


def description_of(version: ModelVersion) -> dict[str, Any] | None:
    """What a model's folder says of it, unless that has been lost."""
    file = files.fetch(version.folder / DESCRIPTION_FILE)
    return dict(json.loads(file.read_text())) if file.exists() else None


def feature_spec(version: ModelVersion) -> FeatureSpec:
    """What a model reads, found without loading it."""
    if not (description := description_of(version)):
        raise Refusal(f"The files of {version} are missing from {version.folder}.")
    return FeatureSpec.of_model(files.fetch(version.folder) if version.fine_tuned else version.folder, description)


def reads_patches(version: ModelVersion) -> bool:
    return bool((description_of(version) or {}).get("reads_patches"))


def present_spec(project: Project) -> FeatureSpec:
    """The features that the active model reads, or else those that a first training would."""
    if (model := active_model(project)) and files.exists(model.folder / DESCRIPTION_FILE):
        return feature_spec(model)
    return FeatureSpec(interval_us=project.sampling_interval_us)


@transaction.atomic
def activate(version: ModelVersion, user: User | None, *, replaces: int | None = None) -> None:
    """With its labels and forecasters. Also pre-labels the cases that have no timeline yet.

    `replaces` is the number of the model that the admin believed to be active, or 0 for none.
    """
    project = _lock(version)
    active = active_model(project)
    if active and replaces is not None and active.number not in (replaces, version.number):
        raise Conflict(f"{active} has become active since you looked. To replace it with {version}, ask again.")
    new_labels.adopt(version)
    project.model_versions.update(active=False)
    version.active = True
    version.save(update_fields=["active"])
    if version.forecasters.exists():
        project.forecasters.use_only(model_version=version)
    queue_prelabels(project, project.cases.filter(status=Status.UNLABELLED), user)
    transaction.on_commit(partial(queue_reading, project, user), robust=True)


@transaction.atomic
def delete(version: ModelVersion) -> None:
    """With its files, and with its forecasters unless they are in use. Its pre-labels stay."""
    _lock(version)
    if version.active:
        raise Conflict(f"{version} is active. Make another model active before you delete it.")
    unused = version.forecasters.filter(active=False)
    folders = [version.folder, *(forecaster.folder for forecaster in unused)]
    unused.delete()
    version.forecasters.clear()
    version.held_out_cases.all().delete()
    version.training_revisions.clear()
    version.deleted, version.scores, version.report, version.video_hashes = True, {}, {}, []
    version.event_type_ids, version.event_scores = [], []
    version.save()
    # Before the commit, so that a crash leaves a model to delete again, and never files that nothing names.
    files.delete(*folders)


def _lock(version: ModelVersion) -> Project:
    """Keeps others from choosing among the project's models, and reads what they have done to this one."""
    project = Project.objects.select_for_update(no_key=True).get(pk=version.project_id)
    version.refresh_from_db()
    if version.deleted:
        raise Conflict(f"{version} has been deleted.")
    return project


def describe(version: ModelVersion) -> ModelSummary:
    taxonomy = Taxonomy(version.project)
    added = new_labels.additions(version, taxonomy)
    return ModelSummary(
        id=version.pk,
        number=version.number,
        active=version.active,
        verdict=version.verdict,
        comparison=version.comparison,
        encoder=version.encoder,
        preset=version.preset,
        fine_tuned=version.fine_tuned,
        cases=sorted(version.training_revisions.values_list("timeline__case__name", flat=True)),
        scores=version.scores,
        synthetic=version.synthetic,
        new_labels=added.labels,
        new_levels=added.levels,
        new_event_types=added.event_types,
        events=new_labels.named_event_scores(version, taxonomy),
    )


def latest_prelabel(case: Case) -> Prelabel | None:
    return Prelabel.objects.filter(revision__timeline__case=case).select_related("model").first()


def fresh_prelabel(case: Case, version: ModelVersion) -> Prelabel | None:
    """The case's pre-label, if this model made it from the video that the case has now."""
    prelabel = latest_prelabel(case)
    videos = Video.objects.filter(part__case=case).order_by("part__position")
    parts = [list(row) for row in videos.values_list("part", "part__duration_us")]
    if prelabel and prelabel.model == version and prelabel.parts == parts and files.exists(prelabel.evidence_file):
        return prelabel
    return None


def refresh_guidance(case: Case, user: User | None) -> None:
    """After its parts change, a case in correction gets new evidence. Its timeline stays as it is."""
    if case.status != Status.IN_CORRECTION or not (version := active_model(case.project)):
        return
    if latest_prelabel(case) and not fresh_prelabel(case, version):
        enqueue(PRELABEL, case.project, Options(), case=case, user=user)


def require_prelabel_wanted(case: Case) -> None:
    timelines.require_prelabel_wanted(case)
    if _is_held_back(case):
        raise Refusal("This case is still arriving, and is to be read blind without a pre-label.")


def _is_held_back(case: Case) -> bool:
    """A watched case gets its readers only once it is whole, and they could see a pre-label meanwhile."""
    is_withheld = not case.project.blind_with_prelabel and readings.is_chosen(case)
    return is_withheld and Operation.objects.filter(case=case, is_arriving=True).exists()


def queue_prelabels(project: Project, cases: Iterable[Case], user: User | None) -> list[Job]:
    """For those of the cases that have video, no person's labels, and no pre-label by the active model."""
    if not (version := active_model(project)):
        return []
    return [
        enqueue(PRELABEL, project, Options(), case=case, user=user)
        for case in cases
        if (not case.holds_human_work or timelines.awaits_labels(case))
        and not _is_held_back(case)
        and Video.objects.filter(part__case=case).exists()
        and not fresh_prelabel(case, version)
    ]


def unread_videos(project: Project, spec: FeatureSpec) -> list[Video]:
    """Those without cached features, apart from any that a pre-label is about to read."""
    prelabelling = project.jobs.filter(kind=PRELABEL.name, state__in=Job.UNFINISHED).values("case")
    videos = Video.objects.filter(part__case__project=project).exclude(part__case__in=prelabelling)
    wanted = {video: spec.cache_file(settings.HOME.features, video.sha256) for video in videos.select_related("part")}
    cached = files.existing(wanted.values())
    return [video for video, file in wanted.items() if file not in cached]


def queue_reading(project: Project, user: User | None) -> None:
    """More like this needs the active model's features, which a backup leaves out and a new encoder lacks."""
    if active_model(project) and unread_videos(project, present_spec(project)):
        enqueue(READ, project, Options(), user=user)
