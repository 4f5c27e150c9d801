"""Asking for work, and taking it back."""

import logging
from functools import partial
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone

from annotations.models import Case, Project, Role, User
from indexer.jobs.kinds import JobKind, OptionsT, as_json, clean_up, queue_of
from indexer.models import Job
from indexer.storage import locks

logger = logging.getLogger(__name__)


@transaction.atomic
def enqueue(
    kind: JobKind[OptionsT, Any],
    project: Project,
    options: OptionsT,
    *,
    case: Case | None = None,
    user: User | None = None,
) -> Job:
    """Queues a job, unless the same one is waiting already, or is running and will give the same result."""
    if user and kind.admins_only:
        project.require(user, Role.ADMIN)
    locks.until_commit(f"enqueue-{project.pk}-{kind.name}-{case and case.pk}")
    for job in project.jobs.filter(kind=kind.name, case=case, state__in=Job.UNFINISHED, cancel_requested=False):
        if kind.options_of(job) == options and (job.state == Job.State.QUEUED or kind.answers_repeat(job, user)):
            return job
    job = project.jobs.create(kind=kind.name, case=case, created_by=user, options=as_json(options))
    transaction.on_commit(partial(dispatch, job))
    return job


def dispatch(job: Job) -> None:
    # Celery takes a fifth of a second to import, which commands that queue nothing need not pay.
    from indexer.celery import RUN_JOB, app

    try:
        app.send_task(RUN_JOB, (job.pk,), queue=queue_of(job), retry=False, ignore_result=True)
    except Exception as error:  # each transport has its own kinds
        logger.warning("Job %s did not reach the broker (%s). A worker will pick it up later.", job.pk, error)


def may_cancel(job: Job, user: User) -> bool:
    return job.unfinished and (job.created_by_id == user.pk or job.project.grants(user, Role.ADMIN))


def cancel(job: Job, user: User) -> None:
    """A queued job ends at once, and a running one at its next progress report."""
    if job.unfinished and not may_cancel(job, user):
        raise PermissionDenied("Only an admin, or whoever started a job, may cancel it.")
    row = Job.objects.filter(pk=job.pk)
    if row.filter(state=Job.State.QUEUED).update(state=Job.State.CANCELLED, finished_at=timezone.now()):
        clean_up(job)
    row.filter(state=Job.State.RUNNING).update(cancel_requested=True)
    job.refresh_from_db()
