"""What every kind of storage offers."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from io import BufferedReader
from pathlib import Path

from django.http import FileResponse, HttpRequest

from indexer.models import Upload
from indexer.storage import drafts
from inference.progress import Progress


class Receiver(ABC):
    """Holds the bytes of one upload while they arrive."""

    def __init__(self, storage: "Storage", upload: Upload) -> None:
        self._storage, self._upload = storage, upload

    @abstractmethod
    def begin(self) -> None:
        """Makes room for a new upload."""

    @property
    @abstractmethod
    def offset(self) -> int:
        """How many bytes have arrived. They are their own record, so no count can disagree after a crash."""

    @abstractmethod
    def expects(self, offset: int) -> bool:
        """Whether bytes that start at this offset can be appended."""

    @abstractmethod
    def append(self, offset: int, arriving: Iterable[bytes]) -> int:
        """Returns the new offset. What has arrived stays, however the request ends."""

    @abstractmethod
    def pieces(self) -> list[Path]:
        """The kept files that hold what has arrived, in order."""

    @abstractmethod
    def whole(self, workspace: Path, progress: Progress) -> Path:
        """The complete upload as one file on this machine."""

    @abstractmethod
    def discarding(self) -> AbstractContextManager[None]:
        """Around the upload's deletion, so that bytes which arrive meanwhile are not left behind."""


class Storage(ABC):
    """The files that a site keeps, each known by its path under SCOPELINE_HOME.

    Publish a file after writing it, and fetch it before reading it. Use `exists` and `delete` in place of `Path`'s own.
    """

    # Writing

    @contextmanager
    def writing(self, path: Path) -> Iterator[Path]:
        """A temporary name for a file or folder, which appears whole and is published if the block succeeds."""
        with drafts.writing(path) as draft:
            yield draft
        self.publish(path)

    @abstractmethod
    def publish(self, path: Path) -> None:
        """Makes a file or folder that this machine has written known to the others. Not for use in a transaction."""

    @abstractmethod
    def rewriting(self, folder: Path, paths: Iterable[Path]) -> AbstractContextManager[Path]:
        """For files that must agree, and that others read meanwhile. Only one writer at a time may use it on them.

        It gives a stand-in for the folder, in which those files are at hand. What the block replaces, adds or removes
        there is published together.
        """

    @abstractmethod
    def copy_in(self, source: Path, path: Path) -> None:
        """Keeps a copy of a file under this path."""

    @abstractmethod
    def receiver(self, upload: Upload) -> Receiver:
        """Where an upload's bytes go."""

    @abstractmethod
    def delete(self, *paths: Path) -> None:
        """Files or folders. They are gone at once for every reader."""

    # Reading

    @abstractmethod
    def fetch(self, path: Path) -> Path:
        """Brings a file or folder to this machine. One that is missing is left for its reader to report."""

    @abstractmethod
    def holding(self) -> AbstractContextManager[object]:
        """What is fetched from now on stays until the block ends. A job may open a file hours after its fetch."""

    @abstractmethod
    def copy_out(self, path: Path, target: Path) -> None:
        """Copies a kept file, without fetching it."""

    @abstractmethod
    def stream(self, path: Path) -> BufferedReader:
        """For reading parts of a large file, or passing it on, without fetching it."""

    @abstractmethod
    def respond(self, request: HttpRequest, path: Path, content_type: str) -> FileResponse:
        """Answers a GET or HEAD for a file, with its Range. Raises FileNotFoundError if the file is missing."""

    # Asking

    @abstractmethod
    def exists(self, path: Path) -> bool:
        """Whether a file or folder is kept."""

    @abstractmethod
    def existing(self, paths: Iterable[Path]) -> set[Path]:
        """Those of many files that exist, in at most one query."""

    @abstractmethod
    def listing(self, path: Path) -> dict[Path, int]:
        """A file, or all those in a folder, each with the time at which it was written, in nanoseconds."""

    def starting_with(self, prefix: Path) -> set[Path]:
        """The files and folders beside `prefix` whose names start with its name, published or not."""
        return set(prefix.parent.glob(f"{prefix.name}*"))

    @staticmethod
    def on_disk(path: Path) -> list[Path]:
        """A file, or all those in a folder, that this machine has, but for any that are still being written."""
        walked = [(folder, names) for folder, _, names in os.walk(path) if "/.partial-" not in folder]
        return [path] if path.is_file() else sorted(Path(folder, name) for folder, names in walked for name in names)

    @abstractmethod
    def may_have_changed(self, path: Path, size: int, modified_ns: int) -> bool:
        """Whether another program may have written to a file since it had this size and time."""

    # Upkeep

    @abstractmethod
    def require_writable(self) -> None:
        """Raises Unavailable if the storage is out of reach, before work that must not stop halfway."""

    @abstractmethod
    def tidy(self) -> None:
        """Removes this machine's copies of deleted files, and those that it has no room for."""

    @abstractmethod
    def purge(self) -> None:
        """Frees what deleted files still occupy in the storage itself."""

    @abstractmethod
    def working_copies(self, folders: Iterable[Path]) -> list[Path]:
        """Those of this machine's folders that a job which ends on another machine could not clear."""

    @abstractmethod
    def strays(self) -> set[str]:
        """The names of stored objects that the database does not know, which no deletion would ever reach."""

    @abstractmethod
    def checks(self) -> dict[str, Callable[[], str]]:
        """What `scopeline doctor` should also look at, by name. Each describes what it found, or raises CheckFailed."""
