"""The job that cuts a download."""

from msgspec import Struct

from indexer.jobs.kinds import JobKind, Options
from indexer.jobs.repeats import always


class CuttingOptions(Options, frozen=True):
    download: int


class CutResult(Struct):
    url: str  # of the download's page


CUT = JobKind(
    name="cut",
    title="Cut clips",
    queue="cpu",
    options=CuttingOptions,
    result=CutResult,
    handler="indexer.sharing.cutting.run",
    answers_repeat=always,
)
