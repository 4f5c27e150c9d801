from django.http import HttpResponse

from annotations.pages.base import SignedInRequest, project_page, visible_project


def exports(request: SignedInRequest, pk: int) -> HttpResponse:
    return project_page(request, visible_project(request, pk), "exports/exports.html")
