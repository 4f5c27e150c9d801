"""The jobs that run a model over video."""

from msgspec import Struct

from indexer.jobs.kinds import JobKind, Options
from indexer.jobs.repeats import always, never


class PrelabelResult(Struct):
    case: str
    id: int  # of the case
    model: int  # its number
    segments: int
    confidence: float
    unfamiliar: bool
    current: bool  # false if the case keeps a person's timeline
    events: int = 0


class EncodeOptions(Options, frozen=True):
    part: int
    model: int


class UploadOptions(Options, frozen=True):
    upload: int


class UploadResult(Struct):
    encoded: bool  # false if it had been imported or discarded already, or cannot be read


class EncodeResult(Struct):
    samples: int


class ReadResult(Struct):
    parts: int


PRELABEL = JobKind(
    name="prelabel",
    title="Pre-label",
    queue="gpu",
    options=Options,
    result=PrelabelResult,
    handler="indexer.prelabelling.predicting.prelabel",
    answers_repeat=never,
    clean_up=(
        "indexer.prelabelling.parallel_encoding.withdraw",
        "indexer.privacy.findings.after_prelabel",
        "indexer.media.playback.after_prelabel",
    ),
)
ENCODE = JobKind(
    name="encode",
    title="Encode a part",
    queue="gpu",
    options=EncodeOptions,
    result=EncodeResult,
    handler="indexer.prelabelling.predicting.encode",
    answers_repeat=always,
)
ENCODE_UPLOAD = JobKind(
    name="encode_upload",
    title="Encode an upload",
    queue="gpu",
    options=UploadOptions,
    result=UploadResult,
    handler="indexer.prelabelling.upload_encoding.run",
    answers_repeat=always,
    names_files=True,
)
READ = JobKind(
    name="read",
    title="Read video for More like this",
    queue="training",  # it can take hours, which would hold up pre-labels
    options=Options,
    result=ReadResult,
    handler="indexer.prelabelling.predicting.read",
    answers_repeat=never,
)
