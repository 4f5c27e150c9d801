"""The jobs that exchange timelines with a Label Studio server."""

from msgspec import Struct

from indexer.ingest.jobs import INGEST, StoredCases
from indexer.jobs.kinds import JobKind, Options
from indexer.jobs.repeats import if_just_asked
from indexer.prelabelling.jobs import PRELABEL


class PullOptions(Options, frozen=True):
    train: bool = False  # afterwards


class PullResult(StoredCases):
    tasks: int
    changed: int
    removed: int  # not pulled, because their parts were deleted here


class PushResult(Struct):
    predictions: int
    annotations: int
    notes: list[str]


PULL = JobKind(
    name="pull",
    title="Pull from Label Studio",
    queue="cpu",
    options=PullOptions,
    result=PullResult,
    handler="indexer.label_studio_sync.pulling.run",
    answers_repeat=if_just_asked,
    admins_only=True,
    clean_up=INGEST.clean_up,
    template="label_studio_sync/pull_job.html",
    context=INGEST.context,
    urgent=True,
    imports_cases=True,
    names_files=True,
)
PUSH = JobKind(
    name="push",
    title="Push to Label Studio",
    queue="cpu",
    options=Options,
    result=PushResult,
    handler="indexer.label_studio_sync.pushing.run",
    answers_repeat=if_just_asked,
    admins_only=True,
    follows=((PRELABEL.name, "indexer.label_studio_sync.pushing.after_prelabel"),),
    template="label_studio_sync/push_job.html",
    names_files=True,
)
