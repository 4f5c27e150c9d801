"""Readers who work without the pre-label can find nothing of the model's, because nothing of it is kept or made."""

from typing import Any

from django.dispatch import receiver

from annotations.errors import Refusal
from annotations.models import Case, User
from annotations.signals import prelabel_released, prelabel_withheld
from indexer.forecasting import causal
from indexer.forecasting.jobs import FORECAST
from indexer.jobs.kinds import clean_up
from indexer.models import Job, Prelabel
from indexer.prelabelling.jobs import PRELABEL
from indexer.prelabelling.versions import queue_prelabels
from indexer.storage import removal


@receiver(prelabel_withheld)
def forget_the_model(case: Case, **_: Any) -> None:
    """Its jobs go too, since their results say what it saw."""
    jobs = case.jobs.filter(kind__in=[PRELABEL.name, FORECAST.name, causal.REPLAY.name])
    unfinished = list(jobs.filter(state__in=Job.UNFINISHED).select_for_update())
    if any(job.state == Job.State.RUNNING for job in unfinished):
        raise Refusal("A model is working on this case. Wait for that job to end, or cancel it.")
    jobs.delete()
    for job in unfinished:
        clean_up(job)
    removal.discard(causal.file_of(case))
    removal.discard(*(each.evidence_file for each in Prelabel.objects.filter(revision__timeline__case=case)))


@receiver(prelabel_released)
def catch_up(case: Case, user: User, **_: Any) -> None:
    queue_prelabels(case.project, [case], user)
