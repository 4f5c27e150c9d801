"""Who is looking. Recorders name files after patients, so only a project's admins are shown those names.

Like Django's active language, the viewer is set for the length of a request. So `str(part)` and `str(case)` are right
in every template, message and export, and are the true names in commands and jobs, which have no viewer.
"""

from collections.abc import Callable
from contextvars import ContextVar
from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse

_may_see: ContextVar[Callable[[int], bool]] = ContextVar("may_see")


def sees_file_names(project_id: int) -> bool:
    return _may_see.get(lambda _: True)(project_id)


def middleware(handle: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def with_viewer(request: HttpRequest) -> HttpResponse:
        is_admin = cache(_is_admin)
        # The API signs a token's user in later, so the request is asked each time.
        token = _may_see.set(lambda project_id: request.user.is_authenticated and is_admin(request.user, project_id))
        try:
            return handle(request)
        finally:
            _may_see.reset(token)

    return with_viewer


def _is_admin(user: Any, project_id: int) -> bool:
    return bool(user.is_superuser or user.memberships.filter(project=project_id, role="admin").exists())
