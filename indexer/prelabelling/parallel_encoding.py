"""Letting idle workers encode some parts of a case that another is pre-labelling."""

from annotations.models import Case
from indexer.jobs import workers
from indexer.jobs.queue import enqueue
from indexer.models import Job, ModelVersion, Video
from indexer.prelabelling.jobs import ENCODE, EncodeOptions


def share_out(videos: list[Video], version: ModelVersion, case: Case) -> None:
    """Idle workers start from the last part while this one starts from the first."""
    if workers.alive()["gpu"] > 1:
        for video in reversed(videos):
            enqueue(ENCODE, version.project, EncodeOptions(part=video.pk, model=version.pk), case=case)


def withdraw(prelabel: Job) -> None:
    """Once it has ended, nobody is waiting for those parts."""
    Job.objects.filter(case=prelabel.case, kind=ENCODE.name, state=Job.State.QUEUED).delete()
