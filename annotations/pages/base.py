"""What the pages share. They only read; their forms post to the API (see static/web/forms.js)."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from annotations.models import Case, Project, Role, User

PAGE_SIZE = 50


class SignedInRequest(HttpRequest):
    """Any request that has passed `LoginRequiredMiddleware`."""

    user: User


def visible_project(request: SignedInRequest, pk: int, role: Role | None = None) -> Project:
    project: Project = get_object_or_404(Project.objects.visible_to(request.user), pk=pk)
    if role:
        project.require(request.user, role)
    return project


def visible_case(request: SignedInRequest, pk: int) -> Case:
    return get_object_or_404(Case.objects.visible_to(request.user).select_related("project"), pk=pk)


def project_page(request: SignedInRequest, project: Project, template: str, **context: Any) -> HttpResponse:
    is_admin = project.grants(request.user, Role.ADMIN)
    return render(request, template, {"project": project, "is_admin": is_admin, **context})


def paginate(request: HttpRequest, rows: QuerySet[Any]) -> Page[Any]:
    return Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))
