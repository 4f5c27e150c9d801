from django.http import HttpResponse

from annotations import detection
from annotations.exports import FORMATS as TIMELINE_FORMATS
from annotations.models import Status
from annotations.pages.base import SignedInRequest, project_page, visible_project
from indexer.exports.formats import FORMATS


def exports(request: SignedInRequest, pk: int) -> HttpResponse:
    project = visible_project(request, pk)
    context = {
        "timeline_formats": TIMELINE_FORMATS,
        "unscreened": detection.awaiting(project).count(),
        "approved": project.cases.filter(status=Status.APPROVED).count(),
        "data_sets": FORMATS,
        "cases_with_video": project.cases.filter(parts__video__isnull=False).distinct(),
    }
    return project_page(request, project, "exports/exports.html", **context)
