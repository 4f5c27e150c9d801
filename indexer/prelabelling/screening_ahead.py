"""The job that screens a case. It is here so that its pass over the video also serves a pre-label that is to come."""

from indexer.jobs.kinds import Options
from indexer.models import Job
from indexer.prelabelling.versions import active_model, present_spec, reads_patches
from indexer.privacy import screening
from indexer.privacy.jobs import SCREEN, ScreenResult
from inference.progress import Progress
from inference.screening.out_of_body import SPEC


@SCREEN.handles
def run(job: Job, options: Options, progress: Progress) -> ScreenResult:
    assert job.case
    version = None if job.case.holds_human_work else active_model(job.project)
    with_patches = bool(version and reads_patches(version) and present_spec(job.project) == SPEC)
    screening.screen([job.case], progress, with_patches=with_patches)
    return screening.result_of(job.case)
