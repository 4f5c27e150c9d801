"""Zip files, which stand for what they hold."""

import shutil
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePath, PureWindowsPath
from tempfile import mkdtemp

from annotations.errors import Refusal
from annotations.formats.label_studio.reading import MAX_EXPORT_BYTES
from indexer.ingest import dicom
from indexer.ingest.discovery import MAX_FILES, File, Kind, folder_of, kind_of, may_be_dicom, why_stray
from indexer.ingest.unused import Unused
from indexer.storage.space import require_space
from inference.progress import Progress

MAX_TEXT_BYTES = 2 * MAX_EXPORT_BYTES  # all of a zip's exports together, which are read into memory
# Exports shrink to a tenth or a fiftieth. Only text that repeats itself shrinks this much more.
MAX_SHRINKING = 300
SMALL_TEXT_BYTES = 2**20
# Python unpacks a block of bzip2 or LZMA whole, whatever size is stated, and a few bytes can stand for gigabytes.
USUAL_COMPRESSIONS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def unpacked(files: list[File], workspace: Path, progress: Progress, unused: Unused) -> Iterator[File]:
    folders_with_video = {file.folder for file in files if file.kind == "video"}
    for file in files:
        if file.kind != "zip":
            yield file
            continue
        try:
            with zipfile.ZipFile(file.path) as archive:
                yield from _members(archive, file, file.folder in folders_with_video, workspace, progress, unused)
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
            raise Refusal(f"{file.path.name} is not a zip file that can be read ({error}).") from error


def _members(
    archive: zipfile.ZipFile, file: File, beside_videos: bool, workspace: Path, progress: Progress, unused: Unused
) -> Iterator[File]:
    """Beside videos, a zip is their labels however it is laid out. Otherwise its folders are cases."""
    names = {info: PurePath(*PureWindowsPath(info.filename).parts) for info in archive.infolist() if not info.is_dir()}
    kinds, members = {info: _kind(archive, info, name) for info, name in names.items()}, {}
    for info, name in names.items():
        if reason := _why_unused(name, kinds[info], beside_videos):
            unused.add(f"{file.name}/{name}", reason)
        else:
            members[info] = name
    if not members:
        unused.add(file.name, "nothing in this zip was used.")
    _require_safe(file.path, {info: kinds[info] for info in members})

    has_videos = any(kind_of(name) == "video" for name in members.values())
    as_folder = (file.folder or PurePath()) / file.path.stem
    for info, name in members.items():
        progress(0, f"Unpacking {name.name}")
        # Only its last step is used, so no name can lead out of the workspace.
        target = Path(mkdtemp(dir=workspace), name.name)
        with archive.open(info) as source, target.open("wb") as copy:
            shutil.copyfileobj(source, copy)
        folder = folder_of(name.relative_to(name.anchor), as_folder)
        yield File(target, file.folder if beside_videos or (folder == as_folder and not has_videos) else folder)


def _kind(archive: zipfile.ZipFile, info: zipfile.ZipInfo, name: PurePath) -> Kind | None:
    if may_be_dicom(name) and not info.flag_bits & 1 and info.compress_type in USUAL_COMPRESSIONS:
        with archive.open(info) as stream:
            if dicom.has_signature(stream):
                return "dicom"
    return kind_of(name)


def _why_unused(name: PurePath, kind: Kind | None, beside_videos: bool) -> str:
    match kind:
        case None:
            return why_stray(name)
        case "zip":
            return "a zip inside a zip is not opened."
        case "video" | "dicom" if beside_videos:
            return "a zip beside videos gives only their labels. To add a video in it, unpack it first."
    return ""


def _require_safe(file: Path, members: dict[zipfile.ZipInfo, Kind | None]) -> None:
    """No more than its stated size is ever written of a member, so these checks hold for a zip that lies."""
    text_bytes = sum(info.file_size for info, kind in members.items() if kind not in ("video", "dicom"))
    if len(members) > MAX_FILES or text_bytes > MAX_TEXT_BYTES:
        raise Refusal(f"{file.name} holds more than {MAX_FILES:,} files or {MAX_TEXT_BYTES // 2**20:,} MB of text.")
    if text_bytes > max(SMALL_TEXT_BYTES, MAX_SHRINKING * file.stat().st_size):
        raise Refusal(f"{file.name} would unpack to over {MAX_SHRINKING} times its size, which no export does.")
    if any(info.flag_bits & 1 for info in members):
        raise Refusal(f"{file.name} is locked with a password. Unpack it first.")
    if any(info.compress_type not in USUAL_COMPRESSIONS for info in members):
        raise Refusal(f"{file.name} is not compressed in the usual way (Deflate). Unpack it first.")
    require_space(sum(info.file_size for info in members), file.name)
