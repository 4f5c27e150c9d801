from django.http import HttpResponse

from annotations.models import Role
from annotations.pages.base import SignedInRequest, project_page, visible_project
from indexer.jobs.pages import with_permissions
from indexer.label_studio_sync.jobs import PULL, PUSH
from indexer.models import Connection

SHOWN_JOBS = 5


def connection(request: SignedInRequest, pk: int) -> HttpResponse:
    project = visible_project(request, pk, Role.ADMIN)
    transfers = project.jobs.filter(kind__in=[PULL.name, PUSH.name]).defer("result")
    context = {
        "connection": Connection.objects.filter(project=project).first(),
        "jobs": with_permissions(request, transfers[:SHOWN_JOBS]),
    }
    return project_page(request, project, "label_studio_sync/connection.html", **context)
