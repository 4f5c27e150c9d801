import errno
from datetime import timedelta
from threading import Event

import pytest
from django.utils import timezone

from annotations.errors import Refusal
from indexer.jobs import queue, runner, sweeper, workers
from indexer.models import Job, Worker
from indexer.prelabelling.jobs import ReadResult
from indexer.training.jobs import TRAIN, TrainingOptions
from tests.factories import api_client, make_member, make_project
from tests.servers import wait_until

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def job():
    return make_project().jobs.create(kind=TRAIN.name)


@pytest.fixture
def run(job, monkeypatch):
    """Runs the job with a function in place of its handler."""

    def run(handler):
        monkeypatch.setattr(runner, "import_string", lambda name: handler)
        runner.run(job.pk)
        job.refresh_from_db()

    return run


def fall_silent(job, **fields):
    Job.objects.filter(pk=job.pk).update(heartbeat_at=timezone.now() - timedelta(hours=1), **fields)
    sweeper.sweep()
    job.refresh_from_db()


def test_a_job_delivered_twice_runs_once(job, run):
    calls = []
    for _ in range(2):
        run(lambda job, options, progress: calls.append(job) or ReadResult(parts=1))
    assert (len(calls), job.state, job.result) == (1, "succeeded", {"parts": 1})


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (Refusal("No labels."), "No labels."),
        (KeyError("secret"), "Unexpected"),
        (OSError(errno.ENOENT, "No such file or directory", "/secret/a.mp4"), "a.mp4 does not exist."),
        (OSError(errno.ENOSPC, "No space left on device"), "The server's disk is full."),
        (OSError(errno.EIO, "Input/output error", "/secret/a.mp4"), "a.mp4: Input/output error."),
    ],
)
def test_a_failure_gives_its_cause_and_a_crash_does_not(job, run, error, message):
    def fail(job, options, progress):
        raise error

    run(fail)
    assert job.state == "failed"
    assert job.message.startswith(message)
    assert "secret" not in job.message


def test_progress_reaches_the_row_and_cancel_reaches_the_job(job, run):
    admin = make_member(job.project, "admin")

    def work(running, options, progress):
        progress(0.5, "Halfway")
        wait_until(Job.objects.filter(progress=0.5, message="Halfway").exists)
        assert api_client(make_member(job.project)).post(f"/api/jobs/{job.pk}/cancel/").status_code == 403
        api_client(admin).post(f"/api/jobs/{job.pk}/cancel/")
        wait_until(lambda: progress(0.6, "More"))

    run(work)
    assert job.state == "cancelled"


def test_a_cancelled_job_never_starts(job, run):
    queue.cancel(job, make_member(job.project, "admin"))
    run(lambda job, options, progress: ReadResult(parts=0))
    assert (job.state, job.attempt) == ("cancelled", 0)


def test_stopping_the_worker_puts_its_job_back(job, run, monkeypatch):
    monkeypatch.setattr(runner, "shutting_down", Event())

    def work(running, options, progress):
        runner.shutting_down.set()
        progress(0.1, "")

    run(work)
    assert (job.state, job.attempt) == ("queued", 0)


def test_a_dead_workers_job_is_queued_again_but_not_for_ever(job):
    fall_silent(job, state="running", attempt=1)
    assert job.state == "queued"
    fall_silent(job, state="running", attempt=sweeper.MAX_ATTEMPTS)
    assert (job.state, job.message) == ("failed", sweeper.GAVE_UP)


def test_a_clock_that_is_set_back_keeps_no_dead_job_or_worker_alive(job, monkeypatch):
    Job.objects.update(state="running", attempt=1)
    workers.check_in("dead", "training")
    set_back = timezone.now() - timedelta(days=1)
    states = []
    for now in (set_back, set_back + 2 * sweeper.SILENCE):
        monkeypatch.setattr(timezone, "now", lambda now=now: now)
        sweeper.sweep()
        states.append(Job.objects.get().state)
    assert states == ["running", "queued"]
    assert not workers.alive()
    workers.check_in("new", "cpu")
    assert Worker.objects.get().name == "new"


def test_a_worker_that_lost_its_job_cannot_finish_it(job, run):
    def work(running, options, progress):
        Job.objects.update(attempt=2)
        return ReadResult(parts=0)

    run(work)
    assert job.state == "running"


def test_asking_twice_queues_once(job):
    assert queue.enqueue(TRAIN, job.project, TrainingOptions()) == job
    assert queue.enqueue(TRAIN, job.project, TrainingOptions(seed=1)) != job
