"""Lists a watched folder. Shares do not report changes reliably, so it is listed again and again."""

import hashlib
import os
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path, PurePath
from typing import NamedTuple

from annotations.errors import Refusal
from annotations.formats.label_studio.file_names import is_video
from indexer.ingest.discovery import MAX_DEPTH, folder_of, kind_of, may_be_dicom
from indexer.ingest.unused import LITTER, printable
from indexer.models.watching import counted
from indexer.storage.failures import explain
from indexer.watching import names

MAX_FILES = 500_000
SHOWN_NOTES = 20
BLANK_BYTES = 2**16
# Windows and storage appliances keep deleted files and snapshots in these.
_HIDDEN = (".", *LITTER, "$recycle.bin", "system volume information", "@eadir", "#recycle", "#snapshot", "lost+found")


class State(NamedTuple):
    size: int
    modified_ns: int

    @classmethod
    def of(cls, path: Path) -> "State":
        return cls(*_size_and_time(path.lstat()))


@dataclass(frozen=True)
class Found:
    """A file that may be a recording."""

    top: Path
    relative: str

    @property
    def path(self) -> Path:
        return self.top / self.relative

    @cached_property
    def name(self) -> names.Name:
        return names.read(self.path.name) if is_video(self.relative) else names.Name("/dicom")

    @cached_property
    def folder(self) -> Path:
        """Subfolders such as `videos` count as the folder that they lie in."""
        return Path(folder_of(PurePath(self.relative), self.top) or self.top)

    @cached_property
    def series(self) -> str:
        return digest(f"{self.folder}\0{self.name.label}")

    def ends_blank(self) -> bool:
        """As while Windows copies a video: it has its full size at once, and its time need not move until the end."""
        with suppress(OSError), self.path.open("rb") as file:
            file.seek(-BLANK_BYTES, os.SEEK_END)
            return is_video(self.relative) and file.read(BLANK_BYTES) == bytes(BLANK_BYTES)
        return False


@dataclass
class Listing:
    # Plain tuples by relative path, because an idle folder's whole cost is in making them.
    recordings: dict[str, tuple[int, int]] = field(default_factory=dict)
    others: Counter[str] = field(default_factory=Counter)  # by why they are passed over
    troubles: list[str] = field(default_factory=list)

    @property
    def files(self) -> int:
        return len(self.recordings) + self.others.total()

    def notes(self) -> list[str]:
        return [*self.troubles, *(counted(count, why) for why, count in self.others.most_common())][:SHOWN_NOTES]


def digest(path: object) -> str:
    return hashlib.sha256(os.fsencode(str(path))).hexdigest()


def scan(top: Path) -> Listing:
    """Raises OSError if the folder itself cannot be read."""
    listing, folders = Listing(), [""]
    while folders:
        folder = folders.pop()
        try:
            folders += _list(f"{top}/{folder}", folder, listing)
        except OSError as error:
            if not folder:
                raise
            listing.troubles.append(printable(f"The folder {folder} was not read. {explain(error)}"))
    return listing


def _list(path: str, folder: str, listing: Listing) -> list[str]:
    """Returns the subfolders."""
    below = []
    with os.scandir(path) as entries:
        for entry in entries:
            if (name := entry.name.lower()).startswith(_HIDDEN):
                continue
            if entry.is_dir(follow_symlinks=False):
                below.append(f"{folder}{entry.name}/")
            elif not entry.is_file(follow_symlinks=False):
                listing.others["links and special files are not followed."] += 1
            elif why := _why_passed_over(name[name.rfind(".") :] if "." in name else ""):
                listing.others[why] += 1
            else:
                try:
                    stat = entry.stat(follow_symlinks=False)
                except FileNotFoundError:  # renamed just now
                    continue
                listing.recordings[folder + entry.name] = _size_and_time(stat)
    if listing.files > MAX_FILES:
        raise Refusal(f"The folder holds more than {MAX_FILES:,} files. Move old recordings out of it.")
    if below and folder.count("/") == MAX_DEPTH:
        listing.troubles.append(printable(f"The folders in {folder} lie more than {MAX_DEPTH} deep, and are not read."))
        return []
    return below


def _size_and_time(stat: os.stat_result) -> tuple[int, int]:
    """A share may say 1601 for a time that was never set, which the database cannot hold."""
    return stat.st_size, stat.st_mtime_ns % 2**63


@lru_cache(1000)
def _why_passed_over(suffix: str) -> str:
    name = PurePath(f"a{suffix}")
    if is_video(name.name) or may_be_dicom(name):
        return ""
    if kind_of(name):
        return "labels and zips are not taken from a watched folder. Add them as an import."
    return printable(f"Scopeline reads no video from {suffix if len(suffix) <= 5 else 'such'} files.")
