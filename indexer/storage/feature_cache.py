"""A video's cached features as kept files. `inference` rewrites them, and knows nothing of storage."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace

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
    """While `locked`. All that the block writes in this entry's `cache_dir` is kept."""
    entry = entry_of(sha256, spec)
    paths = [entry.offsets_file, *entry.needed_files(with_patches or files.exists(entry.offsets_file))]
    with files.rewriting(entry.cache_dir, paths) as cache_dir:
        yield replace(entry, cache_dir=cache_dir)
