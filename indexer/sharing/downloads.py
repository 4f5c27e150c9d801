"""Video leaving the site: it is cut, looked at where nobody has checked it, and logged."""

from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path

from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404
from django.utils import timezone

from annotations.errors import Refusal
from annotations.models import Case, Project, User
from annotations.segments import SECOND, clock
from indexer.jobs.queue import enqueue
from indexer.models import Clip, Download, LogEntry
from indexer.privacy.visibility import require_free_to_leave
from indexer.sharing.download_plan import DownloadPlan
from indexer.sharing.jobs import CUT, CuttingOptions
from indexer.storage import files, locks

MAX_HOURS = 4
KEPT_FOR = timedelta(days=7)
REUSED_FOR = timedelta(hours=1)
_CUT_AGAIN = "Cut it again from its page, which is listed under Collections."


def owned_by(user: User) -> QuerySet[Download]:
    """A confirmation is personal, so nobody else may fetch the file."""
    return Download.objects.visible_to(user).filter(owner=user)


def find(user: User, pk: int) -> Download:
    if download := owned_by(user).filter(pk=pk).first():
        return download
    raise Http404(
        "This download is not here. A download is kept for a week, and only for the person who asked for it. "
        "Cut it again from its clip, collection or report."
    )


@transaction.atomic
def request(project: Project, user: User, chosen: list[Clip], *, captions: bool = False) -> Download:
    """Queues the cutting of copies of these clips, unless this person has just asked for the same."""
    if not chosen:
        raise Refusal("There is nothing to download: no clips were chosen.")
    if sum(clip.lead_in_us + clip.duration_us for clip in chosen) > MAX_HOURS * 3600 * SECOND:
        raise Refusal(f"A download can last at most {MAX_HOURS} hours.")
    locks.until_commit(f"downloads-{user.pk}")
    if same := _just_requested(user, chosen, captions):
        return same
    download = project.downloads.create(owner=user, captions=captions)
    for position, clip in enumerate(chosen):
        clip.pk, clip.collection, clip.download, clip.position = None, None, download, position
    Clip.objects.bulk_create(chosen)
    for scene in DownloadPlan(download).scenes:
        require_free_to_leave(scene.visibility.case)
        for span in scene.spans:
            scene.visibility.shot(span)  # refuses at once if a part has no video
    download.job = enqueue(CUT, project, CuttingOptions(download=download.pk), user=user)
    download.save()
    return download


def inspect(download: Download) -> Path:
    """The very file that will leave, for its owner to look at first."""
    plan = _cut_plan(download)
    if Download.objects.filter(pk=download.pk, previewed=False).update(previewed=True):
        _log(plan, LogEntry.Kind.PREVIEWED)
    return download.file


def confirm(download: Download) -> None:
    plan = _cut_plan(download)
    if not download.previewed:
        raise Refusal("Look at the preview first.")
    download.confirmed = True
    if Download.objects.filter(pk=download.pk, confirmed=False).update(confirmed=True):
        _log(plan, LogEntry.Kind.CONFIRMED)


def release(download: Download) -> Path:
    plan = _cut_plan(download)
    if plan.state != "ready":
        raise Refusal("No person has checked some of this video. Look at it, and confirm, on the download's page.")
    _log(plan, LogEntry.Kind.DOWNLOADED)
    return download.file


def discard(downloads: Iterable[Download]) -> None:
    for download in downloads:
        files.delete(download.file)
        download.delete()


def discard_all_of(case: Case) -> None:
    discard(Download.objects.filter(clips__part__case=case).distinct())


def discard_expired() -> None:
    discard(Download.objects.filter(created_at__lt=timezone.now() - KEPT_FOR))


def _just_requested(user: User, chosen: list[Clip], captions: bool) -> Download | None:
    """A download of the same clips that is on its way, or is still what a new one would be."""
    recent = owned_by(user).filter(captions=captions, created_at__gt=timezone.now() - REUSED_FOR)
    for download in recent.exclude(job__cancel_requested=True).prefetch_related("clips"):
        if _contents(download.clips.all()) == _contents(chosen) and DownloadPlan(download).state not in (
            "failed",
            "outdated",
        ):
            return download
    return None


def _contents(clips: Iterable[Clip]) -> list[tuple[int, int, int, int, str]]:
    return [(clip.part_id, clip.start_us, clip.duration_us, clip.lead_in_us, clip.title) for clip in clips]


def _cut_plan(download: Download) -> DownloadPlan:
    plan = DownloadPlan(download)
    for scene in plan.scenes:
        require_free_to_leave(scene.visibility.case)
    if plan.state == "cutting":
        raise Refusal("This download is still being cut. Its page shows how far it has come.")
    if plan.state == "failed" or not files.exists(download.file):
        raise Refusal(f"This download has no file. {_CUT_AGAIN}")
    if plan.state == "outdated":
        raise Refusal(f"The video, its labels or what is hidden in it have changed since it was cut. {_CUT_AGAIN}")
    return plan


def _log(plan: DownloadPlan, kind: LogEntry.Kind) -> None:
    stretches = "; ".join(
        f"{scene.visibility.case.name} {clock(scene.card.start_us)} to {clock(scene.card.end_us)}"
        for scene in plan.scenes
    )
    plan.download.project.log.create(user=plan.download.owner, kind=kind, text=f"{plan.download}: {stretches}")
