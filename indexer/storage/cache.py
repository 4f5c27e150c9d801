"""This machine's copies of what is in the bucket.

Each copy has an entry in a ledger, whose time is that of its last use. Only a file with an entry is ever removed, so
a home that holds the only copy of something loses nothing.
"""

import time
from contextlib import suppress
from pathlib import Path

import msgspec
from django.conf import settings
from django.utils import timezone

from indexer.models import StoredFile
from indexer.storage import drafts, s3


class Copy(msgspec.Struct):
    name: str
    size: int
    modified_ns: int

    @property
    def path(self) -> Path:
        return Path(settings.HOME.root, self.name)


def has(file: StoredFile | Copy) -> bool:
    try:
        found = file.path.stat()
    except FileNotFoundError:
        return False
    return (found.st_size, found.st_mtime_ns) == (file.size, file.modified_ns)


def bring(stored: StoredFile) -> None:
    note_use(stored, stored.path)
    with settings.HOME.lock(f"fetch-{stored.key.hex[:3]}"):
        if not has(stored):
            with drafts.writing(stored.path) as draft:
                s3.download(stored, draft)
            note_use(stored, stored.path)  # again, since its entry may have been tidied away meanwhile


def take_in(stored: StoredFile, original: Path) -> None:
    """Moves a draft that has just been uploaded into place, which spares its download."""
    note_use(stored, stored.path)
    stored.path.parent.mkdir(parents=True, exist_ok=True)
    original.replace(stored.path)


def note_use(stored: StoredFile, path: Path) -> None:
    with drafts.writing(_ledger() / f"{stored.key}.json") as draft:
        draft.write_bytes(msgspec.json.encode(Copy(settings.HOME.name_of(path), stored.size, stored.modified_ns)))


def tidy() -> None:
    """Removes the copies of deleted files, and then the least recently used ones that do not fit."""
    with settings.HOME.lock("cache"):
        # The ledger is read before the table, where a row is written before its entry.
        entries = sorted(_ledger().glob("*.json"), key=lambda entry: -entry.stat().st_mtime)
        wanted = set(map(str, StoredFile.objects.exclude(discard_at__lte=timezone.now()).values_list("key", flat=True)))
        # A request opens what it has fetched at once, and a job holds a draft folder while it runs.
        busy_since = min([time.time() - settings.JOB_SILENCE_SECONDS, *drafts.in_use_since()])
        room = settings.CACHE_BYTES
        for entry in entries:
            try:
                copy = msgspec.json.decode(entry.read_bytes(), type=Copy)
            except msgspec.DecodeError:  # as after a power cut; its file's next use writes it again
                continue
            if entry.stem in wanted and (copy.size <= room or entry.stat().st_mtime >= busy_since):
                room -= copy.size
            else:
                _remove(copy)
                entry.unlink()


def _remove(copy: Copy) -> None:
    if has(copy):  # and not a newer file of the same name
        copy.path.unlink(missing_ok=True)
    with suppress(OSError):  # not empty
        for folder in Path(copy.name).parents[:-2]:
            (settings.HOME.root / folder).rmdir()


def _ledger() -> Path:
    return Path(settings.HOME.scratch, "ledger")
