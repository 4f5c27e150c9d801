"""Folders on the server from which a project may register files in place."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from threading import Thread
from typing import Any, TypeVar

from django.conf import settings
from natsort import natsorted

from annotations.errors import Refusal, Unavailable
from annotations.models import Project, User
from annotations.names import is_one_line
from indexer.models import AllowedFolder

SUGGESTED_PER_FOLDER = 500
PATIENCE_SECONDS = 3

T = TypeVar("T")
_hanging: dict[str, Future[Any]] = {}


def allow(project: Project, path: str) -> AllowedFolder:
    folder, home = Path(path).resolve(), settings.HOME.root
    if not Path(path).is_absolute() or not folder.is_dir():
        raise Refusal(f"{path} is not the full path of a folder on the server.")
    if folder.is_relative_to(home) or home.is_relative_to(folder):
        raise Refusal(f"{path} overlaps Scopeline's own folder, which holds every project's video.")
    return project.allowed_folders.get_or_create(path=str(folder))[0]


def require_site_admin(user: User) -> None:
    """A project's admin must not be able to help themselves to another project's share."""
    user.require_site_admin("choose which folders of the server a project reads")


def require_allowed(project: Project, paths: Iterable[Path]) -> None:
    """Links are followed first, so none leads out. The refusal does not tell whether a path exists."""
    allowed = list(project.allowed_folders.values_list("path", flat=True))
    for path in paths:
        if not (path.is_absolute() and any(map(path.resolve().is_relative_to, allowed))):
            raise Refusal(f"{path} is not in a folder that a site admin has allowed for this project.")


def suggestions(project: Project) -> list[str]:
    """The allowed folders, and those directly in them."""
    found = []
    for folder in map(Path, project.allowed_folders.values_list("path", flat=True)):
        found.append(str(folder))
        with suppress(OSError, Unavailable):  # a share that is not mounted just now
            found += promptly(str(folder), partial(_subfolders, folder))
    return found


def promptly(path: str, read: Callable[[], T]) -> T:
    """For a request that reads a share, which can hang for hours. It is not asked again until it has answered."""
    answer = Future[T]()

    def ask() -> None:
        try:
            answer.set_result(read())
        except Exception as error:
            answer.set_exception(error)

    if path not in _hanging or _hanging[path].done():
        Thread(target=ask, daemon=True).start()
        if wait([answer], PATIENCE_SECONDS).done:
            return answer.result()
        _hanging[path] = answer
    raise Unavailable(f"{path} does not answer.")


def _subfolders(folder: Path) -> list[str]:
    with os.scandir(folder) as entries:
        inside = (each.path for each in entries if each.is_dir() and not each.name.startswith("."))
        return natsorted(islice(filter(is_one_line, inside), SUGGESTED_PER_FOLDER))
