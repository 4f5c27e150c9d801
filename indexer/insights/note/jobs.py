"""The job that checks a note's pictures before they leave."""

from msgspec import Struct

from indexer.jobs.kinds import JobKind, Options
from indexer.jobs.repeats import never


class CheckResult(Struct):
    checked: int


CHECK_PICTURES = JobKind(
    name="note_pictures",
    title="Check a note's pictures",
    queue="cpu",
    options=Options,
    result=CheckResult,
    handler="indexer.insights.note.checking.run",
    answers_repeat=never,
    urgent=True,
)
