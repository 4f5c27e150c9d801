"""What a kind of job consists of. Features declare theirs in a `jobs.py`, and `settings.JOB_KINDS` lists them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import msgspec
from django.conf import settings
from django.utils.module_loading import import_string

from annotations.models import User
from indexer.models import Job
from inference.progress import Progress

# How many jobs a worker runs at once. One model can keep a GPU, or every core, busy; ingest and FFmpeg mostly wait.
# Training has its own queue, so that an hour of it holds up no pre-label.
QUEUES = {"cpu": 2, "gpu": 1, "training": 1}


class Options(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a job is asked to do. Rows outlive releases, so a field that is added later needs a default."""


OptionsT = TypeVar("OptionsT", bound=Options)
ResultT = TypeVar("ResultT", bound=msgspec.Struct)
Handler = Callable[[Job, OptionsT, Progress], ResultT]


@dataclass(frozen=True, kw_only=True)
class JobKind(Generic[OptionsT, ResultT]):
    """Functions are given by their dotted names, so that the web process can queue work without importing torch."""

    name: str  # stored in rows, so it never changes
    title: str
    queue: str | Callable[[OptionsT], str]
    options: type[OptionsT]
    result: type[ResultT]
    handler: str  # a function that is decorated with `handles`
    answers_repeat: Callable[[Job, User | None], bool]  # while it runs; see `repeats`
    admins_only: bool = False
    clean_up: tuple[str, ...] = ()  # called with the job, however it ends
    follows: tuple[tuple[str, str], ...] = ()  # another kind's name, and what to call with such a job when it ends
    template: str = "jobs/job.html"  # the job's page, which others extend to show a result
    context: str | None = None  # called with the request and the job, for more that the template needs
    urgent: bool = False  # someone is waiting for it, so long work on its queue makes way
    imports_cases: bool = False
    names_files: bool = False  # its options and result are about files, so only admins see them; see `shown`

    def handles(self, function: Handler[OptionsT, ResultT]) -> Handler[OptionsT, ResultT]:
        """Has mypy check that a handler takes this kind's options and returns its result."""
        return function

    def options_of(self, job: Job) -> OptionsT:
        return msgspec.convert(job.options, self.options)

    def result_of(self, job: Job) -> ResultT:
        return msgspec.convert(job.result, self.result)


def all_kinds() -> list[JobKind[Any, Any]]:
    return [import_string(name) for name in settings.JOB_KINDS]


def kind_of(job: Job) -> JobKind[Any, Any]:
    return {kind.name: kind for kind in all_kinds()}[job.kind]


def queue_of(job: Job) -> str:
    kind = kind_of(job)
    return kind.queue if isinstance(kind.queue, str) else kind.queue(kind.options_of(job))


def as_json(struct: msgspec.Struct) -> dict[str, Any]:
    """As a row stores it. The hook is for NumPy's numbers, which scores are full of."""
    return dict(msgspec.to_builtins(struct, enc_hook=lambda number: number.item()))


def clean_up(job: Job) -> None:
    followers = [function for kind in all_kinds() for name, function in kind.follows if name == job.kind]
    for function in (*kind_of(job).clean_up, *followers):
        import_string(function)(job)
