from django.http import HttpResponse

from annotations.models import Role
from annotations.pages.base import SignedInRequest, paginate, project_page, visible_project


def log(request: SignedInRequest, pk: int) -> HttpResponse:
    project = visible_project(request, pk, Role.ADMIN)
    return project_page(request, project, "audit/log.html", page=paginate(request, project.log.select_related("user")))
