"""Where a job keeps the frames that `paper` is fine-tuned on. They outlive a stopped worker, but not the job."""

import shutil
from pathlib import Path

from django.conf import settings

from indexer.models import Job

PREFIX = "workshop-"  # as in every release, so that the frames which an earlier one left are found and removed


def folder_of(job: Job) -> Path:
    return Path(settings.HOME.scratch, f"{PREFIX}{job.pk}")


def discard(job: Job) -> None:
    shutil.rmtree(folder_of(job), ignore_errors=True)
