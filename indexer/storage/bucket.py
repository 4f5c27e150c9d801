"""Storage for a site on several machines: an S3 bucket holds the files, and each machine's home is a cache of it.

The table `StoredFile` says what the bucket holds, so finding out whether a file exists makes no request to it.
"""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta
from io import BufferedReader
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.http import FileResponse, HttpRequest
from django.utils import timezone

from indexer.models import StoredFile, Upload
from indexer.storage import cache, drafts, locks, responses, s3
from indexer.storage.base import Receiver, Storage
from indexer.storage.failures import OVERDUE, CheckFailed
from indexer.storage.receivers import SeparatePieces

# What a machine was sending when it died is removed after this long.
LONGEST_UPLOAD = timedelta(days=2)


class BucketStorage(Storage):
    def publish(self, path: Path) -> None:
        for file in self.on_disk(path):
            _keep({file: file})

    @contextmanager
    def rewriting(self, folder: Path, paths: Iterable[Path]) -> Iterator[Path]:
        """Not in place, where a reader's fetch would put the old file back over one that is not yet published."""
        with drafts.folder() as draft:
            (stand_in := draft / folder.name).mkdir()
            links = {path: stand_in / path.relative_to(folder) for path in self.existing(paths)}
            for path, link in links.items():
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(self.fetch(path))
            yield stand_in
            new = {
                folder / file.relative_to(stand_in): file for file in self.on_disk(stand_in) if not file.is_symlink()
            }
            removed = [path for path, link in links.items() if not os.path.lexists(link)]
            if new or removed:
                for stored in _keep(new, removed):
                    cache.take_in(stored, new[stored.path])
                for path in removed:
                    path.unlink(missing_ok=True)

    def copy_in(self, source: Path, path: Path) -> None:
        _keep({path: source})

    def receiver(self, upload: Upload) -> Receiver:
        return SeparatePieces(self, upload)

    def delete(self, *paths: Path) -> None:
        """`purge` clears the bucket later, and `tidy` the other machines' caches."""
        for path in paths:
            StoredFile.objects.at(path).discard()
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)  # housekeeping may be at it too
            else:
                path.unlink(missing_ok=True)

    def fetch(self, path: Path) -> Path:
        for stored in StoredFile.objects.at(path):
            cache.bring(stored)
        return path

    def holding(self) -> AbstractContextManager[object]:
        return drafts.folder()  # the cache evicts nothing that was used since the oldest of these was made

    def copy_out(self, path: Path, target: Path) -> None:
        s3.download(_stored(path), target)

    def stream(self, path: Path) -> BufferedReader:
        return path.open("rb") if cache.has(stored := _stored(path)) else s3.stream(stored)

    def respond(self, request: HttpRequest, path: Path, content_type: str) -> FileResponse:
        """The browser never learns of the bucket, so no address outlives the permission check."""
        return responses.with_range(request, self.stream(path), content_type)

    def exists(self, path: Path) -> bool:
        return StoredFile.objects.at(path).exists()

    def existing(self, paths: Iterable[Path]) -> set[Path]:
        return {stored.path for stored in StoredFile.objects.filter(name__in=map(settings.HOME.name_of, paths))}

    def listing(self, path: Path) -> dict[Path, int]:
        return {stored.path: stored.modified_ns for stored in StoredFile.objects.at(path)}

    def starting_with(self, prefix: Path) -> set[Path]:
        published = StoredFile.objects.filter(name__startswith=settings.HOME.name_of(prefix))
        return super().starting_with(prefix) | {Path(*each.path.parts[: len(prefix.parts)]) for each in published}

    def may_have_changed(self, path: Path, size: int, modified_ns: int) -> bool:
        return False  # an object is written once

    def require_writable(self) -> None:
        s3.require_writable()

    def tidy(self) -> None:
        cache.tidy()

    def purge(self) -> None:
        """A row outlives its object, so a failure is tried again."""
        for stored in StoredFile.objects.due():
            s3.remove(stored.key)
            stored.delete()

    def working_copies(self, folders: Iterable[Path]) -> list[Path]:
        return list(folders)

    def strays(self) -> set[str]:
        unknown = s3.keys() - {key.hex for key in StoredFile.objects.values_list("key", flat=True)}
        return unknown and unknown & s3.keys()  # and that were not purged meanwhile

    def checks(self) -> dict[str, Callable[[], str]]:
        return {"Bucket": self._check_contents}

    def _check_contents(self) -> str:
        self.require_writable()
        # Rows are read first, and read again afterwards, because files come and go meanwhile.
        kept = StoredFile.objects.exclude(name=None)
        expected = set(kept.values_list("key", flat=True))
        held = s3.keys()
        if lost := list(kept.filter(key__in=[key for key in expected if key.hex not in held])):
            raise CheckFailed(
                f"It lacks {len(lost)} files, such as {lost[0]}. Check SCOPELINE_S3_BUCKET, or restore a backup."
            )
        if strays := self.strays():
            raise CheckFailed(
                f"It holds {len(strays)} objects that this database does not know, such as {min(strays)}. Check "
                "DATABASE_URL and SCOPELINE_S3_BUCKET. If they are left from an earlier database, delete them."
            )
        if overdue := StoredFile.objects.filter(discard_at__lt=timezone.now() - OVERDUE).count():
            raise CheckFailed(
                f"{overdue} deleted files are still in it. Run `scopeline start` or a worker, and read its log."
            )
        return f"{settings.BUCKET['bucket_name']} holds {len(expected)} files"


def _keep(sources: dict[Path, Path], removed: Iterable[Path] = ()) -> list[StoredFile]:
    """Uploads the source of each path. They then all take their names at once, and the removed lose theirs."""
    sent: dict[str, StoredFile] = {}
    try:
        for path, source in sources.items():
            sent[settings.HOME.name_of(path)] = _upload(source, path)
    except BaseException:
        StoredFile.objects.filter(pk__in=[stored.pk for stored in sent.values()]).discard()
        raise
    with transaction.atomic():
        for name in sorted([*sent, *map(settings.HOME.name_of, removed)]):
            locks.until_commit(name)
            StoredFile.objects.filter(name=name).discard()
        for name, stored in sent.items():
            stored.name, stored.discard_at = name, None
            stored.save(force_update=True)
    return list(sent.values())


def _upload(source: Path, path: Path) -> StoredFile:
    with source.open("rb") as content:
        facts, deadline = os.fstat(content.fileno()), timezone.now() + LONGEST_UPLOAD
        # The row comes first, so that the bucket never holds patient video that no row knows of.
        stored = StoredFile.objects.create(size=facts.st_size, modified_ns=facts.st_mtime_ns, discard_at=deadline)
        if source == path:
            cache.note_use(stored, path)
        try:
            s3.upload(stored.key, content)
        except BaseException:
            StoredFile.objects.filter(pk=stored.pk).discard()
            raise
    return stored


def _stored(path: Path) -> StoredFile:
    if stored := StoredFile.objects.filter(name=settings.HOME.name_of(path)).first():
        return stored
    raise FileNotFoundError(f"{path.name} is not in the bucket.")
