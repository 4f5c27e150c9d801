"""How a job stores what it has learned, so that one which fails or is cancelled changes nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.db import transaction

from annotations.models import Project
from indexer.jobs.runner import Cancelled
from indexer.models import Job
from indexer.storage import files


@contextmanager
def publishing(*folders: Path) -> Iterator[None]:
    """Publishes folders that the block will store rows for, and removes them if it does not."""
    try:
        for folder in folders:
            files.publish(folder)
        yield
    except BaseException:
        files.delete(*folders)
        raise


@contextmanager
def taking_effect(job: Job) -> Iterator[None]:
    """One transaction, with the project locked."""
    with transaction.atomic():
        Project.objects.select_for_update(no_key=True).get(pk=job.project_id)
        # Progress reports hear of a cancellation late, and the last of them may have been long ago.
        if not Job.objects.filter(pk=job.pk, attempt=job.attempt, cancel_requested=False).exists():
            raise Cancelled
        yield
