"""Removing what deleted rows leave behind.

A deletion notes it within its own transaction, and removes it once that commits. Housekeeping finishes the work of a
process that died in between.
"""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.db import OperationalError, connection, transaction
from django.db.models import QuerySet

from indexer.models import Removal, Video, VideoFile, video_files
from indexer.storage import files, locks, sqlite

logger = logging.getLogger(__name__)


def discard(*paths: Path) -> None:
    """Files or folders that go if the transaction commits."""
    _note(Removal.Kind.FILE, map(settings.HOME.name_of, paths))


def release(videos: Iterable[VideoFile]) -> None:
    """The same for what only these videos use. A file that was registered in place is never touched."""
    for video in videos:
        discard(video.memo_file)
        if video.path.is_relative_to(settings.HOME.uploads):
            discard(video.path)
        discard_derived(video.sha256)


def discard_derived(sha256: str) -> None:
    """The same for what has been made from some video, unless a part has that video."""
    _note(Removal.Kind.DERIVED, [sha256])


def discard_deleted_rows() -> None:
    """The same for the text of deleted rows. PostgreSQL's own vacuuming decides when it reuses their room."""
    if connection.vendor == "sqlite":
        _note(Removal.Kind.ROWS, [""])


def pending() -> list[Path]:
    """The files and folders that have been deleted, and may still be there."""
    return [path for removal in Removal.objects.all() for path in _unused_paths(removal)]


def finish() -> None:
    """What cannot be removed now is tried again by housekeeping, and reported by `doctor`."""
    if not Removal.objects.exists():
        return
    with locks.held("removals"):
        # Read first, so that every deletion which asked for compacting has had its files' names removed by then.
        compactions = list(Removal.objects.filter(kind=Removal.Kind.ROWS).values_list("pk", flat=True))
        for removal in Removal.objects.exclude(kind=Removal.Kind.ROWS):
            with _left_for_later():
                _remove(_unused_paths(removal))
                removal.delete()
        if compactions:
            with _left_for_later():
                sqlite.compact()
                Removal.objects.filter(pk__in=compactions).delete()


@contextmanager
def deriving_from(videos: QuerySet[Video]) -> Iterator[None]:
    """Around work that makes playback copies, pictures or features. Their video may be released before it ends."""
    hashes = videos.values_list("sha256", flat=True)
    before = set(hashes)
    try:
        yield
    finally:
        if released := before - set(hashes.all()):
            _note(Removal.Kind.DERIVED, released)


@contextmanager
def deriving_from_one(video: Video) -> Iterator[None]:
    """The same for a row that was read earlier, and so may have been released already."""
    try:
        yield
    finally:
        if not Video.objects.filter(sha256=video.sha256).exists():
            discard_derived(video.sha256)


def _note(kind: Removal.Kind, names: Iterable[str]) -> None:
    Removal.objects.bulk_create(Removal(kind=kind, name=name) for name in names)
    transaction.on_commit(finish)


def _unused_paths(removal: Removal) -> list[Path]:
    """Another case may have the same file or the same content, even one that was added since."""
    if removal.kind == Removal.Kind.FILE and not video_files(location=removal.name):
        return [settings.HOME.root / removal.name]
    if removal.kind == Removal.Kind.DERIVED and not Video.objects.filter(sha256=removal.name).exists():
        return [settings.HOME.playback / removal.name, settings.HOME.features / removal.name]
    return []


def _remove(paths: list[Path]) -> None:
    uploads = settings.HOME.uploads
    for path in paths:
        files.delete(path)
        if path.is_relative_to(uploads):  # where folders may be named after patients
            with suppress(OSError):  # not empty
                for folder in path.relative_to(uploads).parents[:-1]:
                    (uploads / folder).rmdir()


@contextmanager
def _left_for_later() -> Iterator[None]:
    try:
        yield
    except (OSError, OperationalError) as error:
        logger.warning("What a deletion left could not be removed yet: %s", error)
