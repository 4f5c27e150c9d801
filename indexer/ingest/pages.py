from typing import Any

from django.db.models import Q
from django.http import HttpResponse

from annotations.formats.label_studio.file_names import VIDEO_SUFFIXES
from annotations.models import Part, Role
from annotations.pages.base import PAGE_SIZE, SignedInRequest, project_page, visible_case, visible_project
from indexer.ingest import folders
from indexer.ingest.discovery import SUFFIXES
from indexer.ingest.parts import may_change
from indexer.jobs.pages import with_permissions
from indexer.media.sources import damage_note, fault
from indexer.models import Job, Video, WatchedFolder
from indexer.storage import files
from inference.video.probing import VideoInfo


def add_case(request: SignedInRequest, pk: int) -> HttpResponse:
    project = visible_project(request, pk)
    is_admin = project.grants(request.user, Role.ADMIN)
    context = {
        "suffixes": " ".join([*VIDEO_SUFFIXES, *(SUFFIXES if is_admin else ())]),
        "server_folders": folders.suggestions(project) if is_admin else [],  # recorders name them after patients
        "groupings": WatchedFolder.Grouping.choices,
        "waiting": [(each, files.receiver(each).offset) for each in project.uploads.filter(user=request.user)],
    }
    return project_page(request, project, "ingest/add_case.html", **context)


def parts(request: SignedInRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    rows = [_row(part) for part in case.parts.select_related("video").prefetch_related("replaced_videos")]
    context = {"case": case, "rows": rows, "may_change": may_change(case, request.user)}
    return project_page(request, case.project, "ingest/parts.html", **context)


def import_job_context(request: SignedInRequest, job: Job) -> dict[str, Any]:
    """An import's page also shows the jobs that it started for its cases."""
    shown = Q(pk=job.pk)
    if job.result:
        added = [case["id"] for case in job.result["cases"]]
        shown |= Q(case__in=added, pk__gt=job.pk, created_at__lte=job.finished_at)
    return {"jobs": with_permissions(request, job.project.jobs.filter(shown).order_by("pk")[:PAGE_SIZE])}


def _row(part: Part) -> tuple[Part, Video | None, str, str]:
    """With what is wrong with its file, and what was wrong with it from the start."""
    if not hasattr(part, "video"):
        return part, None, "", ""
    return part, part.video, fault(part.video), damage_note(VideoInfo(**part.video.info))
