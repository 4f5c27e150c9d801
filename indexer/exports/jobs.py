"""The job that makes a data set for download."""

from msgspec import Struct

from indexer.exports.formats import FORMATS
from indexer.jobs.kinds import JobKind, Options
from indexer.jobs.repeats import if_just_asked


class DatasetOptions(Options, frozen=True):
    format: str
    frame_rate: float | None  # in place of each video's own
    approved_only: bool = False


class DatasetResult(Struct, omit_defaults=True):
    summary: str
    fingerprint: str | None = None  # of what its video was cut from


DATASET = JobKind(
    name="dataset",
    title="Export a data set",
    queue=lambda options: FORMATS[options.format].queue,
    options=DatasetOptions,
    result=DatasetResult,
    handler="indexer.exports.making.run",
    answers_repeat=if_just_asked,
    admins_only=True,
    template="exports/dataset_job.html",
)
