"""Runs a job, in a worker or in a command's foreground."""

import logging
from threading import Event, Thread
from typing import Any

from django.db import Error as DatabaseError
from django.db import InterfaceError, OperationalError, connection
from django.db.models import F
from django.utils import timezone
from django.utils.module_loading import import_string
from msgspec import Struct

from annotations.errors import Refusal
from indexer.jobs.kinds import as_json, clean_up, kind_of
from indexer.models import Job, Video
from indexer.storage import files
from indexer.storage.failures import explain
from indexer.storage.removal import deriving_from
from inference.errors import InferenceError
from inference.progress import Progress, silent

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 0.5

# Set when this worker is told to stop. Its jobs then go back to the queue, unfinished but not failed.
shutting_down = Event()


class Cancelled(BaseException):
    """Not an `Exception`, so that code which carries on after a failure does not carry on after this."""


class PartlyFailed(Refusal):
    """Some of the work was done, and `result` says which."""

    def __init__(self, message: str, result: Struct) -> None:
        super().__init__(message)
        self.result = result


def run(job_id: int, show: Progress = silent) -> None:
    """Does nothing unless it can claim the job, so a message that is delivered twice is harmless."""
    if shutting_down.is_set():
        return
    now = timezone.now()
    queued = Job.objects.filter(pk=job_id, state=Job.State.QUEUED)
    if not queued.update(state=Job.State.RUNNING, attempt=F("attempt") + 1, started_at=now, heartbeat_at=now):
        return
    job = Job.objects.get(pk=job_id)
    job.curves = {}
    attempt = Attempt(job, show)
    attempt.start()
    try:
        kind = kind_of(job)
        with files.holding(), deriving_from(Video.objects.filter(part__case__project=job.project_id)):
            result = as_json(import_string(kind.handler)(job, kind.options_of(job), attempt.report))
    except PartlyFailed as failure:
        attempt.finish(Job.State.FAILED, message=str(failure), result=as_json(failure.result))
    except (Refusal, InferenceError, OSError) as failure:
        attempt.finish(Job.State.FAILED, message=explain(failure))
    except (OperationalError, InterfaceError) as failure:
        # If the outcome cannot be written either, the heartbeat stops and the sweeper starts the job again.
        connection.close()
        attempt.finish(Job.State.FAILED, message=f"The database failed: {failure}")
    except (Cancelled, KeyboardInterrupt):
        attempt.finish(Job.State.CANCELLED, message="")
    except Exception as error:
        logger.exception("Job %s crashed.", job.pk)
        attempt.finish(Job.State.FAILED, message=f"Unexpected {type(error).__name__}. The log has the details.")
    else:
        attempt.finish(Job.State.SUCCEEDED, message="", progress=1, result=result)


class Attempt(Thread):
    """Keeps a running job's row alive and up to date, however long a single step takes."""

    def __init__(self, job: Job, show: Progress) -> None:
        super().__init__(name=f"job-{job.pk}", daemon=True)
        # Once the sweeper has given the job to another worker, this matches nothing.
        self._row = Job.objects.filter(pk=job.pk, state=Job.State.RUNNING, attempt=job.attempt)
        self._job, self._show = job, show
        self._latest = (0.0, "")
        self._finished, self._unwanted = Event(), Event()

    def report(self, fraction: float, message: str) -> None:
        if self._unwanted.is_set() or shutting_down.is_set():
            raise Cancelled
        self._latest = (fraction, message)
        self._show(fraction, message)

    def run(self) -> None:
        while not self._finished.wait(HEARTBEAT_SECONDS):
            fraction, message = self._latest
            try:
                owned = self._row.update(
                    heartbeat_at=timezone.now(), progress=fraction, message=message, curves=self._curves()
                )
                if not owned or self._row.filter(cancel_requested=True).exists():
                    self._unwanted.set()
            except DatabaseError as error:
                logger.warning("A heartbeat was lost: %s", error)
                connection.close()
        connection.close()

    def _curves(self) -> dict[str, list[float]]:
        # A copy, because the handler goes on adding to them.
        return {name: list(values) for name, values in list(self._job.curves.items())}

    def finish(self, state: Job.State, **outcome: Any) -> None:
        self._finished.set()
        self.join()
        if shutting_down.is_set() and state != Job.State.SUCCEEDED and not self._unwanted.is_set():
            self._row.update(
                state=Job.State.QUEUED, attempt=0, progress=0, message="", heartbeat_at=self._job.created_at
            )
        elif self._row.update(state=state, finished_at=timezone.now(), curves=self._curves(), sketch=[], **outcome):
            clean_up(self._job)
