"""Every error is a page for a person, and JSON with a `detail` for a program."""

import json
import sys
from http import HTTPStatus

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from annotations.problems import Problem, explain
from indexer.web.middleware import Handler, is_navigation

PROGRAM_ROUTES = ("/api/", "/ml-backend/")
TITLES = {
    HTTPStatus.FORBIDDEN: "Not allowed",
    HTTPStatus.NOT_FOUND: "Not found",
    HTTPStatus.INTERNAL_SERVER_ERROR: "Something went wrong",
    HTTPStatus.SERVICE_UNAVAILABLE: "Not available just now",
}
CRASH = Problem(HTTPStatus.INTERNAL_SERVER_ERROR, "Scopeline could not do this. The server's log has the cause.")
UNREADABLE = Problem(HTTPStatus.BAD_REQUEST, "The request cannot be read, or names a host that this site is not.")
STALE_FORM = Problem(HTTPStatus.FORBIDDEN, "That page was out of date, so nothing was done. Reload it and try again.")


def refused(request: HttpRequest, exception: Exception) -> HttpResponse:
    return answer(request, explain(exception) or UNREADABLE)


def failed(request: HttpRequest) -> HttpResponse:
    """Django calls this for whatever nothing else has caught, in middleware too."""
    return answer(request, explain(sys.exception()) or CRASH)


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return answer(request, STALE_FORM)


def answer(request: HttpRequest, problem: Problem) -> HttpResponse:
    if request.path_info.startswith(PROGRAM_ROUTES):
        return JsonResponse({"detail": problem.detail}, status=problem.status)
    return _page(request, problem)


def show_errors_to_people(handle: Handler) -> Handler:
    """Links to downloads and exports lead a browser into the API."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = handle(request)
        is_json_error = response.status_code >= 400 and response.get("Content-Type") == "application/json"
        if not (is_json_error and is_navigation(request) and request.path_info.startswith("/api/")):
            return response
        if response.status_code == HTTPStatus.UNAUTHORIZED:
            return redirect_to_login(request.get_full_path())
        return _page(request, Problem(HTTPStatus(response.status_code), json.loads(response.content)["detail"]))

    return middleware


def _page(request: HttpRequest, problem: Problem) -> HttpResponse:
    context = {"title": TITLES.get(problem.status, "That cannot be done"), "detail": problem.detail}
    # The menu asks the database who is signed in, and the database may be what has failed.
    page = render_to_string("web/error.html", context, request if problem.status < 500 else None)
    return HttpResponse(page, status=problem.status)
