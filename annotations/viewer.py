"""Who is looking, and so which names they are shown.

Recorders name files after patients, so only a project's admins see those names. Every member sees each case's figures,
so whoever knew who operated could add them up by surgeon. That name is for admins and that surgeon, unless the project
says otherwise.

Like Django's active language, the viewer is set for the length of a request. So `str(part)` and `str(case)` are right
in every template, message and export, and are the true names in commands and jobs, which have no viewer.
"""

import re
import unicodedata
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache
from typing import NamedTuple

from django.http import HttpRequest, HttpResponse


class _Standing(NamedTuple):
    is_admin: bool
    sees_every_surgeon: bool
    operates_as: str = ""


class _Viewer:
    """The API signs a token's user in only once the view runs, so the request is asked for its user each time."""

    def __init__(self, request: HttpRequest) -> None:
        self.request, self._standing = request, cache(self._look_up)

    def standing(self, project_id: int) -> _Standing:
        return self._standing(self.request.user.pk, project_id)

    def _look_up(self, user_id: int | None, project_id: int) -> _Standing:
        user = self.request.user
        if not user.is_authenticated:
            return _Standing(False, False)
        found = user.memberships.filter(project=project_id).order_by()
        role, name, seen_by = next(
            iter(found.values_list("role", "operates_as", "project__surgeons_seen_by")), [""] * 3
        )
        is_admin = user.is_superuser or role == "admin"
        return _Standing(is_admin, is_admin or seen_by == "members" or (seen_by, role) == ("surgeons", "surgeon"), name)


_current: ContextVar[_Viewer | None] = ContextVar("viewer", default=None)


def _standing(project_id: int) -> _Standing:
    viewer = _current.get()
    return viewer.standing(project_id) if viewer else _Standing(True, True)


def sees_file_names(project_id: int) -> bool:
    return _standing(project_id).is_admin


def sees_every_surgeon(project_id: int) -> bool:
    return _standing(project_id).sees_every_surgeon


def own_surgeon(project_id: int) -> str:
    """The name under which the viewer operates, or nothing."""
    return _standing(project_id).operates_as


def sees_surgeon(project_id: int, name: str) -> bool:
    standing = _standing(project_id)
    return standing.sees_every_surgeon or name.lower() == standing.operates_as.lower()


def gives_away(case_name: str, file_name: str) -> bool:
    """Whether a case's name repeats what may be a patient in a file's: two words, or a number of six digits or more."""
    shared = telling_words(case_name) & telling_words(file_name)
    return len(shared) > 1 or any(word.isdigit() for word in shared)


def telling_words(name: str) -> set[str]:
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
