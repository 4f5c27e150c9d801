"""The job that looks for what could identify a patient."""

from msgspec import Struct

from indexer.jobs.kinds import JobKind, Options
from indexer.jobs.repeats import never


class ScreenResult(Struct):
    case: str
    out_of_body: int  # stretches
    out_of_body_us: int
    text_areas: int


SCREEN = JobKind(
    name="screen",
    title="Screen for privacy",
    queue="gpu",
    options=Options,
    result=ScreenResult,
    handler="indexer.prelabelling.screening_ahead.run",
    answers_repeat=never,
    clean_up=("indexer.media.playback.after_prelabel",),
)
