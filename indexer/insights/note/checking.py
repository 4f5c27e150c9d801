"""Runs the job that checks a note's pictures. Only workers import this."""

from annotations.models import Case
from indexer.insights.note.jobs import CHECK_PICTURES, CheckResult
from indexer.insights.note.note import Note
from indexer.jobs.kinds import Options
from indexer.models import Job
from indexer.privacy.still_checking import check
from inference.progress import Progress

MOST_ROUNDS = 12


@CHECK_PICTURES.handles
def run(job: Job, options: Options, progress: Progress) -> CheckResult:
    """In rounds, since a note takes another moment in place of one that is refused."""
    checked = 0
    for _ in range(MOST_ROUNDS):
        note = Note(Case.objects.get(jobs=job))
        if not (moments := note.unchecked_stills):
            break
        for index, time_us in enumerate(moments):
            progress(checked / (checked + len(moments) - index), "Checking the pictures")
            check(note.stills, time_us)
            checked += 1
    return CheckResult(checked)
