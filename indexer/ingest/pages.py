from django.http import HttpResponse

from annotations.formats.label_studio.file_names import VIDEO_SUFFIXES
from annotations.models import Part, Role
from annotations.pages.base import SignedInRequest, project_page, visible_case, visible_project
from indexer.ingest import folders
from indexer.ingest.discovery import SUFFIXES
from indexer.ingest.parts import may_change
from indexer.media.sources import damage_note, fault
from indexer.models import Video
from inference.video.probing import VideoInfo


def add_case(request: SignedInRequest, pk: int) -> HttpResponse:
    project = visible_project(request, pk)
    context = {
        "suffixes": " ".join([*VIDEO_SUFFIXES, *(SUFFIXES if project.grants(request.user, Role.ADMIN) else ())]),
        "server_folders": folders.suggestions(project),
        "waiting": project.uploads.filter(user=request.user),
    }
    return project_page(request, project, "ingest/add_case.html", **context)


def parts(request: SignedInRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    rows = [_row(part) for part in case.parts.select_related("video").prefetch_related("replaced_videos")]
    context = {"case": case, "rows": rows, "may_change": may_change(case, request.user)}
    return project_page(request, case.project, "ingest/parts.html", **context)


def _row(part: Part) -> tuple[Part, Video | None, str, str]:
    """With what is wrong with its file, and what was wrong with it from the start."""
    if not hasattr(part, "video"):
        return part, None, "", ""
    return part, part.video, fault(part.video), damage_note(VideoInfo(**part.video.info))
