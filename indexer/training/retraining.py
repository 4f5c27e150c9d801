"""What to label next, and when and how to train again."""

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from msgspec.structs import replace

from annotations.errors import Refusal
from annotations.models import Case, Project, Status
from annotations.review import standing_approvals
from indexer.jobs.queue import enqueue
from indexer.models import Forecaster, Job, ModelVersion, Prelabel, TrainingPlan, Video
from indexer.prelabelling.versions import active_model
from indexer.training.held_out import REVISION_CONTENT
from indexer.training.jobs import TRAIN, TrainingOptions


def plan_of(project: Project) -> TrainingPlan:
    return (
        TrainingPlan.objects.filter(project=project).first() or TrainingPlan.objects.get_or_create(project=project)[0]
    )


@transaction.atomic
def change_plan(
    plan: TrainingPlan,
    retrain_every: int | None = None,
    reserved_cases: list[Case] | None = None,
    were_reserved: list[int] | None = None,
) -> None:
    """With `were_reserved`, only the difference from it is applied."""
    if any(case.project_id != plan.pk for case in reserved_cases or []):
        raise Refusal("Only this project's cases can be kept for comparing its models.")
    number = {} if retrain_every is None else {"retrain_every": retrain_every}
    TrainingPlan.objects.filter(pk=plan.pk).update(changed_at=timezone.now(), **number)
    if reserved_cases is not None:
        wanted = {case.pk for case in reserved_cases}
        seen = set(plan.reserved_cases.values_list("pk", flat=True) if were_reserved is None else were_reserved)
        plan.reserved_cases.remove(*plan.project.cases.filter(pk__in=seen - wanted))
        plan.reserved_cases.add(*wanted - seen)
    plan.refresh_from_db()


def label_next(project: Project) -> QuerySet[Prelabel]:
    """Untouched cases, the least sure first: correcting those teaches the next model most."""
    waiting = project.cases.filter(status=Status.PRELABELLED).values("current_revision")
    prelabels = Prelabel.objects.filter(revision__in=waiting).select_related("revision__timeline__case")
    return prelabels.defer(*REVISION_CONTENT).order_by("confidence", "pk")


def approved_since_training(project: Project) -> int:
    """Counted from the last attempt, so that training which fails is not tried again and again."""
    approvals = standing_approvals().filter(revision=OuterRef("trusted_revision"))
    if last := project.jobs.filter(kind=TRAIN.name).first():
        approvals = approvals.filter(created_at__gt=last.started_at or last.created_at)
    wanted = project.cases.filter(reserving_plans=None).exclude(name__in=kept_options(project).exclude)
    return wanted.filter(Exists(approvals), status=Status.APPROVED).count()


def comparable_cases(project: Project) -> QuerySet[Case]:
    """Those with labels and video that the active model has not learned from, and so could be compared on."""
    active, videos = active_model(project), Video.objects.filter(part__case__project=project)
    learned = videos.filter(sha256__in=active.video_hashes if active else [])
    with_video = project.cases.exclude(trusted_revision=None).filter(pk__in=videos.values("part__case"))
    return with_video.exclude(pk__in=learned.values("part__case"))


def kept_options(project: Project) -> TrainingOptions:
    """The choices of the training that made the active model; or, if none did, the forecasters in use."""
    trainings = project.jobs.filter(kind=TRAIN.name)
    in_use = Forecaster.objects.filter(project=project, active=True).values("job")
    job = trainings.filter(model_version__active=True).first() or trainings.filter(pk__in=in_use).first()
    options = TRAIN.options_of(job) if job else TrainingOptions()
    # Training refuses a name that is no case's, as a deleted one's is.
    excluded = sorted(project.cases.filter(name__in=options.exclude).values_list("name", flat=True))
    # All training keeps the active model's encoder anyway.
    return replace(options, exclude=excluded, encoder=None, activate=False)


def retrain(project: Project) -> Job:
    return enqueue(TRAIN, project, kept_options(project))


def queue_due_retraining() -> None:
    """A project that has never had a model trains one as soon as a case with video is approved, whatever its plan."""
    plans = TrainingPlan.objects.filter(retrain_every__gt=0).select_related("project")
    due_after = {plan.project: plan.retrain_every for plan in plans}
    approved_video = Video.objects.filter(part__case__status=Status.APPROVED).values("part__case__project")
    first = Project.objects.filter(pk__in=approved_video).exclude(pk__in=ModelVersion.with_deleted.values("project"))
    for project, approvals in (due_after | dict.fromkeys(first, 1)).items():
        training = project.jobs.filter(kind=TRAIN.name, state__in=Job.UNFINISHED)
        if not training.exists() and approved_since_training(project) >= approvals:
            retrain(project)
