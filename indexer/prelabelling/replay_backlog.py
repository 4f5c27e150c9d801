"""Causal pre-labels for the pre-labels that lack one, as after an upgrade or a restore."""

from datetime import timedelta

from django.utils import timezone

from annotations.models import Case, Status
from indexer.forecasting import causal
from indexer.jobs.kinds import Options
from indexer.jobs.queue import enqueue
from indexer.models import Job, Prelabel
from indexer.prelabelling.jobs import PRELABEL
from indexer.storage import files

RETRY_AFTER = timedelta(hours=6)


def queue_next() -> None:
    """One case at a time, and only while nothing else is labelled, so that new cases do not wait behind them all."""
    if Job.objects.filter(kind__in=[causal.REPLAY.name, PRELABEL.name], state__in=Job.UNFINISHED).exists():
        return
    tried = Job.objects.filter(kind=causal.REPLAY.name, finished_at__gt=timezone.now() - RETRY_AFTER)
    cases = Case.objects.filter(
        pk__in=Prelabel.objects.values("revision__timeline__case"),
        project__model_versions__active=True,
        project__forecasters__active=True,
    )
    cases = cases.exclude(status__in=[Status.APPROVED, Status.IMPORTED]).exclude(pk__in=tried.values("case"))
    wanted = {causal.file_of(case): case for case in cases.distinct().order_by("-pk")}
    made = files.existing(wanted)
    if case := next((case for file, case in wanted.items() if file not in made and not causal.obstacle(case)), None):
        enqueue(causal.REPLAY, case.project, Options(), case=case)


def after_replay(job: Job) -> None:
    queue_next()
