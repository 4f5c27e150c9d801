"""The job that makes a download's file. Only workers import this."""

from annotations.errors import Refusal
from annotations.models import Case
from indexer.models import Download, Job
from indexer.privacy import outgoing, screening
from indexer.sharing.download_plan import DownloadPlan
from indexer.sharing.jobs import CUT, CutResult, CuttingOptions
from indexer.storage import files
from inference.progress import Progress, within

_SOURCE_DELETED = "The video that this download was to be cut from has been deleted."


@CUT.handles
def run(job: Job, options: CuttingOptions, progress: Progress) -> CutResult:
    # Whole cases, since the margin of a stretch runs across joins.
    screening.screen(Case.objects.filter(parts__clips__download=options.download), within(progress, 0, 0))
    download = Download.objects.filter(pk=options.download).first()
    if not (download and (plan := DownloadPlan(download)).scenes):
        raise Refusal(_SOURCE_DELETED)
    pieces = [(scene.visibility, span) for scene in plan.scenes for span in scene.spans]
    with files.writing(download.file) as draft:
        outgoing.cut(pieces, draft, progress, chapters=plan.chapters(), captions=plan.captions())
    if not Download.objects.filter(pk=download.pk).update(fingerprint=plan.fingerprint):
        files.delete(download.file)
        raise Refusal(_SOURCE_DELETED)
    return CutResult(url=download.get_absolute_url())
