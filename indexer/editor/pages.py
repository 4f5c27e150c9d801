from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.csrf import ensure_csrf_cookie

from annotations import exports
from annotations.pages.base import SignedInRequest, visible_case
from indexer.editor.workspace import workspace


@ensure_csrf_cookie
def case(request: SignedInRequest, pk: int) -> HttpResponse:
    found = visible_case(request, pk)
    context = {"case": found, "workspace": workspace(found, request.user), "export_formats": exports.FORMATS}
    return render(request, "editor/case.html", context)
