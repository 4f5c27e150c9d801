"""Storage for a site on one machine, or on one shared disk: SCOPELINE_HOME holds the files themselves."""

import shutil
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from io import BufferedReader
from pathlib import Path
from urllib.parse import quote

from django.conf import settings
from django.http import FileResponse, HttpRequest
from whitenoise.middleware import WhiteNoiseMiddleware
from whitenoise.responders import NotARegularFileError, StaticFile

from indexer.models import Upload
from indexer.storage.base import Receiver, Storage
from indexer.storage.receivers import GrowingFile


class LocalStorage(Storage):
    def publish(self, path: Path) -> None:
        pass

    def rewriting(self, folder: Path, paths: Iterable[Path]) -> AbstractContextManager[Path]:
        return nullcontext(folder)

    def copy_in(self, source: Path, path: Path) -> None:
        _copy(source, path)

    def receiver(self, upload: Upload) -> Receiver:
        return GrowingFile(self, upload)

    def delete(self, *paths: Path) -> None:
        for path in paths:
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)

    def fetch(self, path: Path) -> Path:
        return path

    def holding(self) -> AbstractContextManager[object]:
        return nullcontext()

    def copy_out(self, path: Path, target: Path) -> None:
        _copy(path, target)

    def stream(self, path: Path) -> BufferedReader:
        return path.open("rb")

    def respond(self, request: HttpRequest, path: Path, content_type: str) -> FileResponse:
        if settings.PROXY_FILES_AT:
            headers = {"X-Accel-Redirect": settings.PROXY_FILES_AT + quote(str(path))}
            return FileResponse([], content_type=content_type, headers=headers)
        try:
            responder = StaticFile(str(path), [("Content-Type", content_type), ("Accept-Ranges", "bytes")])
        except NotARegularFileError as error:
            raise FileNotFoundError(path) from error
        response: FileResponse = WhiteNoiseMiddleware.serve(responder, request)
        return response

    def exists(self, path: Path) -> bool:
        return path.exists()

    def existing(self, paths: Iterable[Path]) -> set[Path]:
        return set(filter(Path.exists, paths))

    def listing(self, path: Path) -> dict[Path, int]:
        found = {}
        for file in self.on_disk(path):
            with suppress(FileNotFoundError):
                found[file] = file.stat().st_mtime_ns
        return found

    def may_have_changed(self, path: Path, size: int, modified_ns: int) -> bool:
        stat = path.stat()
        return (stat.st_size, stat.st_mtime_ns) != (size, modified_ns)

    def require_writable(self) -> None:
        pass

    def tidy(self) -> None:
        pass

    def purge(self) -> None:
        pass

    def working_copies(self, folders: Iterable[Path]) -> list[Path]:
        return []

    def strays(self) -> set[str]:
        return set()

    def checks(self) -> dict[str, Callable[[], str]]:
        return {}


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(source, target)
