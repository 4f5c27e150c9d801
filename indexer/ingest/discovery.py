"""Finds the videos, exports and labelling configs among the files that a user gave, and sorts them by folder."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePath
from typing import Literal

from natsort import natsorted

from annotations.errors import Refusal
from annotations.formats import workbooks
from annotations.formats.label_studio.file_names import is_video
from indexer.ingest import dicom
from indexer.ingest.unused import Unused, is_litter

MAX_DEPTH = 8
MAX_FILES = 50_000
# Subfolders with these names sort a case's files; they are not cases themselves. The last are recorders' own.
SORTING_FOLDERS = {
    *("video", "videos", "parts", "labels", "annotations", "export", "exports"),
    *("private", "avchd", "bdmv", "stream"),
}

Kind = Literal["video", "dicom", "export", "config", "zip"]
# Spreadsheets save a table as .txt when asked for Unicode.
SUFFIXES: dict[str, Kind] = {
    **dict.fromkeys((".json", ".csv", ".tsv", ".txt", ".eaf", *workbooks.SUFFIXES), "export"),
    **dict.fromkeys(dicom.SUFFIXES, "dicom"),
    ".xml": "config",
    ".zip": "zip",
}


@dataclass(frozen=True)
class File:
    path: Path
    folder: PurePath | None = None  # as its user knows it, which for an upload or in a zip is not where it lies
    case: str = ""  # if that is not named after the folder

    @property
    def id(self) -> str:
        return str((self.folder or PurePath()) / self.path.name)

    @property
    def name(self) -> str:
        """For a person, who knows a case's folder but not where it lies."""
        return str(PurePath(self.folder.name if self.folder else "", self.path.name))

    @cached_property
    def kind(self) -> Kind | None:
        name = PurePath(self.path.name)
        if may_be_dicom(name) and self.path.is_file():
            with suppress(OSError), self.path.open("rb") as stream:
                if dicom.has_signature(stream):
                    return "dicom"
        return kind_of(name)


@dataclass
class Source:
    """The files of a case folder or, without a case, files that may belong to any."""

    folder: PurePath | None
    case: str = ""
    files: list[File] = field(default_factory=list)
    configs: list[File] = field(default_factory=list)  # its own, or else those of the nearest folder above

    def of(self, kind: Kind) -> list[File]:
        return [file for file in self.files if file.kind == kind]


def kind_of(name: PurePath) -> Kind | None:
    """None for a stray file, as far as its name tells."""
    if is_hidden(name):
        return None
    if name.name.isdigit():  # target storage names a file after its annotation's id
        return "export"
    return "video" if is_video(name.name) else SUFFIXES.get(name.suffix.lower())


def may_be_dicom(name: PurePath) -> bool:
    """Exports name their files IM000001, or after an identifier such as 1.2.840.1, as often as they use .dcm."""
    return not is_hidden(name) and (name.suffix.lower() in ("", *dicom.SUFFIXES) or name.suffix[1:].isdigit())


def why_stray(name: PurePath) -> str:
    """Why a file of no kind is not used."""
    if is_hidden(name):
        return "names that start with a dot are hidden, and are not read."
    kind = f"{name.suffix.lower()} files" if name.suffix else "files without an extension"
    return f"Scopeline reads neither video nor labels from {kind}."


def folder_of(name: PurePath, within: PurePath | None = None) -> PurePath | None:
    """The folder that a file counts as lying in, from its name relative to `within`."""
    steps = list(name.parent.parts)
    while steps and steps[-1].lower() in SORTING_FOLDERS and (within or len(steps) > 1):
        steps.pop()
    return (within or PurePath()).joinpath(*steps) if steps else within


def find_files(paths: Iterable[Path], unused: Unused) -> list[File]:
    files = []
    for path in dict.fromkeys(paths):
        if path.name.lower() == dicom.INDEX and path.is_file():  # it lists the DICOM files below its folder
            files += [file for file in find_files([path.parent], Unused()) if file.kind == "dicom"]
        elif path.is_dir():
            found = list(islice(_walk(path, path, unused), MAX_FILES + 1))
            if not found:
                raise Refusal("\n".join([f"{path} holds no videos and no labels.", *unused.lines()]))
            files += [File(each, folder_of(each.relative_to(path), path)) for each in found]
        elif not path.exists():
            raise Refusal(f"{path} does not exist.")
        elif not path.is_file() or not File(path).kind:
            raise Refusal(f"{path.name} is neither a video nor a file of labels.")
        else:
            files.append(File(path))
    if len(files) > MAX_FILES:
        raise Refusal(f"At most {MAX_FILES:,} files can be added at once.")
    return list(dict.fromkeys(files))


def sort_into_sources(files: Iterable[File]) -> list[Source]:
    """Case folders first, so that loose exports can match their parts."""
    sources: dict[PurePath | None, Source] = {}
    for file in files:
        sources.setdefault(file.folder, Source(file.folder)).files.append(file)
    has_cases_below = {
        above
        for source in sources.values()
        if source.folder and any(file.kind == "video" or file.path.suffix.lower() != ".txt" for file in source.files)
        for above in source.folder.parents
    }
    for folder, source in sources.items():
        # An export beside case folders describes those cases.
        if folder and (source.of("video") or folder not in has_cases_below):
            source.case = max(file.case for file in source.files) or folder.name
        nearest = (
            sources[each].of("config")
            for each in (folder, *(folder.parents if folder else ()), None)
            if each in sources
        )
        source.configs = next(filter(None, nearest), [])
    return natsorted(sources.values(), key=lambda source: (not source.case, str(source.folder)))


def is_hidden(name: PurePath) -> bool:
    return is_litter(name) or any(step.startswith(".") for step in name.parts)


def _walk(folder: Path, top: Path, unused: Unused) -> Iterator[Path]:
    if len(folder.relative_to(top).parts) > MAX_DEPTH:
        raise Refusal(f"{folder} lies more than {MAX_DEPTH} folders deep.")
    for entry in natsorted(folder.iterdir()):
        name, shown = PurePath(entry.name), top.name / entry.relative_to(top)
        if entry.is_dir() and not is_hidden(name):
            yield from _walk(entry, top, unused)
        elif not File(entry).kind:
            unused.add(shown, why_stray(name))
        elif entry.is_file() or not entry.exists():  # a broken link fails its case
            yield entry
        else:
            unused.add(shown, "this is not an ordinary file.")
