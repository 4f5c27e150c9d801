"""The two ways to hold an upload while it arrives."""

import fcntl
import shutil
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from tempfile import mkdtemp

from django.db.models import Sum

from annotations.errors import Conflict
from indexer.models import StoredFile, Upload
from indexer.storage import drafts, locks
from indexer.storage.base import Receiver
from indexer.storage.space import require_space
from inference.progress import Progress

PIECE_BYTES = 16 * 2**20


class GrowingFile(Receiver):
    """On a disk, the bytes are appended to the file itself."""

    def begin(self) -> None:
        require_space(self._upload.length, self._upload.name)
        self._upload.path.parent.mkdir()
        self._upload.path.touch(mode=0o600)

    @property
    def offset(self) -> int:
        return self._upload.path.stat().st_size if self._upload.path.exists() else 0

    def expects(self, offset: int) -> bool:
        return offset == self.offset and self._upload.path.exists()

    def append(self, offset: int, arriving: Iterable[bytes]) -> int:
        with self._upload.path.open("ab") as file:
            for chunk in arriving:
                # Locked for a chunk, not for the request, which a dropped connection can leave hanging for hours.
                fcntl.flock(file, fcntl.LOCK_EX)
                if offset != self.offset:
                    raise Conflict(f"Another request has taken over {self._upload}.")
                require_space(len(chunk), self._upload.name)
                offset += file.write(chunk)
                file.flush()
                fcntl.flock(file, fcntl.LOCK_UN)
        return offset

    def pieces(self) -> list[Path]:
        return list(self._storage.listing(self._upload.path))

    def whole(self, workspace: Path, progress: Progress) -> Path:
        return self._upload.path

    def discarding(self) -> AbstractContextManager[None]:
        return nullcontext()  # what is written to a deleted file goes with it


class SeparatePieces(Receiver):
    """A bucket's objects cannot grow, so web servers store pieces, and a worker joins them."""

    def begin(self) -> None:
        pass

    @property
    def offset(self) -> int:
        return int(StoredFile.objects.at(self._folder).aggregate(bytes=Sum("size", default=0))["bytes"])

    def expects(self, offset: int) -> bool:
        return offset == self.offset

    def append(self, offset: int, arriving: Iterable[bytes]) -> int:
        piece = bytearray()
        try:
            for chunk in arriving:
                piece += chunk
                if len(piece) >= PIECE_BYTES:
                    full, piece = piece, bytearray()
                    offset = self._store(offset, full)
        finally:
            if piece:
                offset = self._store(offset, piece)
        return offset

    def pieces(self) -> list[Path]:
        return sorted(self._storage.listing(self._folder))

    def whole(self, workspace: Path, progress: Progress) -> Path:
        require_space(self._upload.length, self._upload.name)
        target = Path(mkdtemp(dir=workspace), self._upload.path.name)
        with target.open("wb") as joined:
            for piece in self.pieces():
                progress(0, f"Fetching {target.name}")
                with self._storage.stream(piece) as content:
                    shutil.copyfileobj(content, joined, PIECE_BYTES)
        return target

    def discarding(self) -> AbstractContextManager[None]:
        return self._lock()

    @property
    def _folder(self) -> Path:
        return self._upload.path.parent / "pieces"

    def _lock(self) -> AbstractContextManager[None]:
        return locks.held(f"upload-{self._upload.uuid.hex[:3]}")

    def _store(self, offset: int, piece: bytearray) -> int:
        with self._lock(), drafts.folder() as scratch:
            if offset != self.offset or not Upload.objects.filter(pk=self._upload.pk).exists():
                raise Conflict(f"Another request has taken over {self._upload}.")
            (file := scratch / "piece").write_bytes(piece)
            self._storage.copy_in(file, self._folder / f"{offset:015}")
        return offset + len(piece)
