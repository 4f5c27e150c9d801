"""Scratch folders that end with their process, however it ends. They hold patient video that no deletion could name."""

import fcntl
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

from django.conf import settings

from inference.atomic import written_atomically

PREFIX = "draft-"
LOCK = ".lock"
ELSEWHERE = ".elsewhere"  # a link to a draft that lies outside the home


@contextmanager
def folder() -> Iterator[Path]:
    with ExitStack() as stack:
        with settings.HOME.lock("drafts"):  # so that it is never seen without its own lock
            path = Path(mkdtemp(prefix=PREFIX, dir=settings.HOME.scratch))
            stack.callback(_remove, path)
            fcntl.flock(stack.enter_context((path / LOCK).open("w")), fcntl.LOCK_EX)
        yield path


@contextmanager
def writing(target: Path) -> Iterator[Path]:
    """A temporary name for a file or folder, which appears whole if the block succeeds."""
    with folder() as scratch, written_atomically(target, scratch) as draft:
        yield draft


@contextmanager
def writing_beside(target: Path) -> Iterator[Path]:
    """The same for a folder on any disk. Its draft is easy to find, in case this site never runs again."""
    with folder() as scratch:
        draft = target.absolute().with_name(f"{target.name}.incomplete-{scratch.name.removeprefix(PREFIX)}")
        (scratch / ELSEWHERE).symlink_to(draft)
        draft.mkdir(mode=0o700, parents=True)
        yield draft
        draft.rename(target)


def clear_abandoned() -> None:
    for path, since in _survey().items():
        if since is None:
            _remove(path)


def in_use_since() -> list[float]:
    return [since for since in _survey().values() if since is not None]


def _remove(path: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree((path / ELSEWHERE).readlink(), ignore_errors=True)
    shutil.rmtree(path, ignore_errors=True)


def _survey() -> dict[Path, float | None]:
    """When each folder was made, or None if its process has gone."""
    found: dict[Path, float | None] = {}
    with settings.HOME.lock("drafts"):
        for path in settings.HOME.scratch.glob(f"{PREFIX}*"):
            with suppress(FileNotFoundError), (path / LOCK).open("a") as lock:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    found[path] = None
                except BlockingIOError:
                    found[path] = (path / LOCK).stat().st_mtime
    return found
