"""What every worker does by the clock: finds jobs whose worker or message was lost, and does its chores."""

import time
from datetime import timedelta
from typing import NoReturn

from django.conf import settings
from django.utils import timezone

from indexer.jobs import chores, gpu, workers
from indexer.jobs.kinds import clean_up, queue_of
from indexer.jobs.queue import dispatch
from indexer.models import Job

SILENCE = timedelta(seconds=settings.JOB_SILENCE_SECONDS)
SWEEP_SECONDS = min(10, SILENCE.total_seconds() / 4)
MAX_ATTEMPTS = 3
GAVE_UP = f"Its worker stopped {MAX_ATTEMPTS} times while running it, perhaps for lack of memory."


def sweep() -> None:
    now = timezone.now()
    # After the clock is set back, silence counts from now, and not from a time that is yet to come.
    Job.objects.filter(state__in=Job.UNFINISHED, heartbeat_at__gt=now + SILENCE).update(heartbeat_at=now)
    silent = Job.objects.filter(heartbeat_at__lt=now - SILENCE)
    abandoned = silent.filter(state=Job.State.RUNNING)
    for job in abandoned:
        row = abandoned.filter(pk=job.pk)
        if not job.cancel_requested and job.attempt < MAX_ATTEMPTS:
            row.update(state=Job.State.QUEUED, progress=0, message="Its worker stopped, so it will start again.")
            continue
        state, message = (Job.State.CANCELLED, "") if job.cancel_requested else (Job.State.FAILED, GAVE_UP)
        if row.update(state=state, message=message, sketch=[], finished_at=now):
            clean_up(job)

    # Behind a running job, waiting is normal, and sending again would only fill the broker.
    busy = set(map(queue_of, Job.objects.filter(state=Job.State.RUNNING).only("kind", "options")))
    for job in silent.filter(state=Job.State.QUEUED).order_by("pk"):
        if queue_of(job) not in busy and silent.filter(pk=job.pk).update(heartbeat_at=now):
            dispatch(job)


def sweep_forever(worker: str, queue: str) -> NoReturn:
    while True:
        with chores.surviving("of checking in"):
            workers.check_in(worker, queue, gpu.standing.card, gpu.standing.verdict)
        chores.run("sweeper")
        time.sleep(SWEEP_SECONDS)
