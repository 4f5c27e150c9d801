"""Running a job in this process, with a progress bar, as commands do."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

from annotations.errors import Refusal
from annotations.models import Case, Project
from indexer.jobs import gpu, runner
from indexer.jobs.kinds import JobKind, OptionsT, as_json, queue_of
from indexer.models import Job
from inference.cards import visible_cards
from inference.progress import Progress


def run_in_foreground(
    kind: JobKind[OptionsT, Any], project: Project, options: OptionsT, *, case: Case | None = None
) -> Job:
    job = Job(project=project, kind=kind.name, case=case, options=as_json(options))
    if queue_of(job) != "cpu" and (cards := visible_cards()):
        gpu.adopt(cards[0])
    job.save()
    with progress_bar() as show:
        runner.run(job.pk, show)
    job.refresh_from_db()
    return job


@contextmanager
def progress_bar() -> Iterator[Progress]:
    style, pace = "{percentage:3.0f}% |{bar:24}| {elapsed} {desc}", 0.1 if sys.stderr.isatty() else 5
    with tqdm(total=1, leave=False, miniters=0, mininterval=pace, bar_format=style) as bar:

        def show(fraction: float, message: str) -> None:
            bar.set_description_str(message, refresh=False)
            bar.update(min(fraction, 1) - bar.n)

        yield show


def raise_if_failed(*jobs: Job) -> None:
    if failed := [job for job in jobs if job.state in (Job.State.FAILED, Job.State.CANCELLED)]:
        raise Refusal("\n".join(job.message or "Cancelled." for job in failed))
