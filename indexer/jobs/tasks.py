"""What a Celery worker does with a message, and when it starts and stops."""

from threading import Thread
from typing import Any

from celery import signals

from indexer.celery import RUN_JOB, app
from indexer.jobs import gpu, runner
from indexer.jobs.sweeper import sweep_forever


@app.task(name=RUN_JOB)
def run_job(job_id: int) -> None:
    runner.run(job_id)
    gpu.release_memory()


@signals.worker_ready.connect
def start_sweeper(sender: Any, **_: Any) -> None:
    (queue,) = app.amqp.queues.consume_from
    Thread(target=sweep_forever, args=(sender.hostname, queue), name="sweeper", daemon=True).start()


@signals.worker_shutting_down.connect
def release_jobs(**_: Any) -> None:
    runner.shutting_down.set()
