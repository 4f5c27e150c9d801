"""The job that makes video playable in browsers."""

from msgspec import Struct

from indexer.jobs.kinds import JobKind, Options
from indexer.jobs.repeats import never


class PlaybackOptions(Options, frozen=True):
    only_thumbnails: bool = False


class PlaybackResult(Struct, omit_defaults=True):
    parts: int | None = None
    continued_in: int | None = None  # the job that does the rest, if this one made way


PLAYBACK = JobKind(
    name="playback",
    title="Prepare playback",
    queue="cpu",
    options=PlaybackOptions,
    result=PlaybackResult,
    handler="indexer.media.playback.prepare",
    answers_repeat=never,
)
