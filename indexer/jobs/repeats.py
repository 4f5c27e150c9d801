"""Whether a running job also answers a new request for the same work, as after a double click.

It does unless what it reads may have changed since it began. Each kind of job has one of these rules.
"""

from datetime import timedelta

from django.utils import timezone

from annotations.models import ReviewEvent, User
from indexer.models import Job, TrainingPlan

MOMENT = timedelta(seconds=10)


def always(job: Job, user: User | None) -> bool:
    """For a job whose options name all that it reads."""
    return True


def never(job: Job, user: User | None) -> bool:
    """For a job that does only what is still to do, so that a second one costs nothing."""
    return False


def if_just_asked(job: Job, user: User | None) -> bool:
    """For a job that reads what can change unseen, such as a folder or another server."""
    return user is not None and job.created_by_id == user.pk and timezone.now() - job.created_at < MOMENT


def if_same_files(job: Job, user: User | None) -> bool:
    """Uploads never change, but folders do."""
    return not job.options.get("paths") or if_just_asked(job, user)


def if_same_training_data(job: Job, user: User | None) -> bool:
    since = job.started_at or job.created_at
    changes = (
        ReviewEvent.objects.filter(case__project=job.project_id, created_at__gt=since).exclude(
            kind=ReviewEvent.Kind.SUBMITTED
        ),
        job.project.jobs.filter(kind__in=[Job.Kind.INGEST, Job.Kind.PULL], finished_at__gt=since),
        job.project.cases.filter(trusted_revision__created_at__gt=since),
        TrainingPlan.objects.filter(project=job.project_id, changed_at__gt=since),
    )
    return not any(each.exists() for each in changes)
