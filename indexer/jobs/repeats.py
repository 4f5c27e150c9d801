"""Whether a running job also answers a new request for the same work, as after a double click.

It does unless what it reads may have changed since it began. Each kind of job has one of these rules.
"""

from datetime import timedelta

from django.utils import timezone

from annotations.models import User
from indexer.models import Job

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
