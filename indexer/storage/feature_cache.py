"""A video's cached features as kept files. `inference` rewrites them in place, and knows nothing of storage."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from django.conf import settings

from indexer.storage import files, locks
from inference.features.cache import CacheEntry
from inference.features.spec import FeatureSpec


def entry_of(sha256: str, spec: FeatureSpec) -> CacheEntry:
    return CacheEntry(spec, settings.HOME.features, sha256)


def locked(sha256: str) -> AbstractContextManager[None]:
    """A second worker that wants the same video waits for the cache instead of encoding it again."""
    return locks.held(lock_name(sha256))


def lock_name(sha256: str) -> str:
    return f"features-{sha256[:3]}"


@contextmanager
def updating(sha256: str, spec: FeatureSpec, *, with_patches: bool = False) -> Iterator[CacheEntry]:
    """While `locked`. Brings the files to this machine, and afterwards tells the others what has changed."""
    entry = entry_of(sha256, spec)
    paths = [entry.offsets_file, *entry.needed_files(with_patches or files.exists(entry.offsets_file))]
    kept = files.existing(paths)
    for path in paths:
        if path in kept:
            files.fetch(path)
        else:
            path.unlink(missing_ok=True)  # another machine has deleted it
    before = {path: _written_ns(path) for path in paths}
    try:
        yield entry
    finally:
        changed = [path for path in paths if _written_ns(path) != before[path]]
        for path in filter(Path.exists, changed):
            files.publish(path)
        files.delete(*(path for path in changed if not path.exists()))


def _written_ns(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None
