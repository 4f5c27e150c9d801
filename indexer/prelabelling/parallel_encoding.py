"""Letting idle workers encode some parts of a case that another is pre-labelling."""

from annotations.models import Case
from indexer.jobs import workers
from indexer.jobs.queue import enqueue
from indexer.models import Job, ModelVersion, Video


def share_out(videos: list[Video], version: ModelVersion, case: Case) -> None:
    """Idle workers start from the last part while this one starts from the first."""
    if workers.alive()["gpu"] > 1:
        for video in reversed(videos):
            enqueue(Job.Kind.ENCODE, version.project, case=case, part=video.pk, model=version.pk)


def withdraw(prelabel: Job) -> None:
    """Once it has ended, nobody is waiting for those parts."""
    Job.objects.filter(case=prelabel.case, kind=Job.Kind.ENCODE, state=Job.State.QUEUED).delete()
