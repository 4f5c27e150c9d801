"""The jobs that import cases, or only show what an import would do."""

from typing import Any

from msgspec import UNSET, Struct, UnsetType, field

from annotations.models import User
from indexer.ingest.choices import Choices
from indexer.ingest.storing import CaseImportReport
from indexer.jobs.kinds import JobKind, Options
from indexer.jobs.repeats import if_just_asked
from indexer.models import Job


class ImportOptions(Options, frozen=True, omit_defaults=False):
    """Stored whole, because a job's page sends them back as the next request."""

    uploads: list[int] = []
    paths: list[str] = []
    withheld: list[str] = []  # names of files that were chosen but not sent
    choices: Choices = field(default_factory=Choices)
    prelabel: bool | UnsetType = UNSET  # new video is pre-labelled unless this is false


class StoredCases(Struct):
    cases: list[CaseImportReport]
    labels: int  # how many the taxonomy has now
    levels: dict[str, int]  # and how many names at each level


class ImportResult(StoredCases):
    unused: list[str]


class DryRunResult(Struct):
    ready: int
    blocked: int
    cases: list[dict[str, Any]]
    more_cases: int
    has_exports: bool
    overlaps: int
    overlap_rules: list[str]
    labels: list[dict[str, Any]]
    unused: list[str]
    files: list[dict[str, Any]]
    tables: list[dict[str, Any]] = []


def if_same_files(job: Job, user: User | None) -> bool:
    """Uploads never change, but folders do."""
    return not INGEST.options_of(job).paths or if_just_asked(job, user)


INGEST = JobKind(
    name="ingest",
    title="Add cases",
    queue="cpu",
    options=ImportOptions,
    result=ImportResult,
    handler="indexer.ingest.importing.run",
    answers_repeat=if_same_files,
    clean_up=("indexer.ingest.uploads.clear_workspace",),
    template="ingest/import_job.html",
    context="indexer.ingest.pages.import_job_context",
    urgent=True,
    imports_cases=True,
    names_files=True,
)
DRY_RUN = JobKind(
    name="preview",
    title="Preview an import",
    queue="cpu",
    options=ImportOptions,
    result=DryRunResult,
    handler="indexer.ingest.dry_run.run",
    answers_repeat=if_same_files,
    clean_up=INGEST.clean_up,
    template="ingest/dry_run_job.html",
    names_files=True,
    urgent=True,
)
