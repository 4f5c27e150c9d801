"""Who is looking. Recorders name files after patients, so only a project's admins are shown those names.

Like Django's active language, the viewer is set for the length of a request. So `str(part)` and `str(case)` are right
in every template, message and export, and are the true names in commands and jobs, which have no viewer.
"""

import re
import unicodedata
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache

from django.http import HttpRequest, HttpResponse


class _Viewer:
    """The API signs a token's user in only once the view runs, so the request is asked for its user each time."""

    def __init__(self, request: HttpRequest) -> None:
        self.request, self._is_admin = request, cache(self._look_up)

    def is_admin(self, project_id: int) -> bool:
        return self._is_admin(self.request.user.pk, project_id)

    def _look_up(self, user_id: int | None, project_id: int) -> bool:
        user = self.request.user
        if not user.is_authenticated:
            return False
        return user.is_superuser or user.memberships.filter(project=project_id, role="admin").exists()


_current: ContextVar[_Viewer | None] = ContextVar("viewer", default=None)


def sees_file_names(project_id: int) -> bool:
    viewer = _current.get()
    return viewer is None or viewer.is_admin(project_id)


def gives_away(case_name: str, file_name: str) -> bool:
    """Whether a case's name repeats what may be a patient in a file's: two words, or a number of six digits or more."""
    shared = _words(case_name) & _words(file_name)
    return len(shared) > 1 or any(word.isdigit() for word in shared)


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{2,}|\d{6,}", unicodedata.normalize("NFKC", name).casefold()))


def is_user(user_id: int | None) -> bool:
    viewer = _current.get()
    return viewer is not None and user_id is not None and viewer.request.user.pk == user_id


def middleware(handle: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def with_viewer(request: HttpRequest) -> HttpResponse:
        token = _current.set(_Viewer(request))
        try:
            return handle(request)
        finally:
            _current.reset(token)

    return with_viewer
