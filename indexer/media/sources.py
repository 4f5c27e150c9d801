"""Source videos: recognising a file, and making sure later that it is still the same one."""

import hashlib
import json
import os
import time
from contextlib import suppress
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from uuid import uuid4

from django.conf import settings
from django.db.models import QuerySet

from annotations import viewer
from annotations.errors import Refusal
from annotations.formats.label_studio.marks import MAX_PART_SECONDS
from annotations.models import Case
from annotations.segments import SECOND, clock
from indexer.models import ReplacedVideo, Video, VideoFile
from indexer.storage import files
from inference.atomic import written_atomically
from inference.video.probing import VideoInfo, probe

MAX_PIXELS = 8192 * 4320
# A file that has been left alone for this long counts as finished.
QUIET_SECONDS = 5
_BLOCK_BYTES = 2**20


def examine(file: Path) -> Video:
    """An unsaved row for a file. One that is unchanged since it was last examined, as for a dry run, is not read."""
    file, uploads = file.resolve(), settings.HOME.uploads
    if file.is_relative_to(uploads.resolve()):  # which may be a link to another disk
        file = uploads / file.relative_to(uploads.resolve())
    stat = file.stat()
    identity = {"location": settings.HOME.name_of(file), "size": stat.st_size, "modified_ns": stat.st_mtime_ns}
    memo = Video(**identity).memo_file
    with suppress(FileNotFoundError, ValueError):
        return Video(**identity, **json.loads(memo.read_bytes()))
    if not file.is_relative_to(settings.HOME.root):  # where files are whole before anyone learns of them
        time.sleep(min(QUIET_SECONDS, max(0, stat.st_mtime + QUIET_SECONDS - time.time())))
    _require_unchanged(file, stat)
    info = probe(file)
    if info.duration_us > MAX_PART_SECONDS * SECOND or info.width * info.height > MAX_PIXELS:
        raise Refusal(f"{file.name} is longer than {MAX_PART_SECONDS // 3600} hours or larger than 8K.")
    found = {"sha256": _sha256(file), "info": asdict(info)}
    _require_unchanged(file, stat)
    with written_atomically(memo) as draft:
        draft.write_text(json.dumps(found))
    return Video(**identity, **found)


def completes(video: Video, earlier: Video) -> bool:
    """Whether an examined file is the earlier one with more at its end, as when a copy was taken in halfway."""
    if video.size <= earlier.size:
        return False
    digest = hashlib.sha256()
    with video.path.open("rb") as stream:
        for offset in range(0, earlier.size, _BLOCK_BYTES):
            digest.update(stream.read(min(_BLOCK_BYTES, earlier.size - offset)))
    return digest.hexdigest() == earlier.sha256


def damage_note(info: VideoInfo) -> str:
    """What is known to be wrong with a file, or nothing."""
    end, damaged_at = info.duration_us, info.damaged_at_us
    if info.stated_us > end + SECOND:
        return f"the picture stops at {clock(end)}, though the file says that it lasts {clock(info.stated_us)}."
    if damaged_at is None:
        return ""
    if damaged_at > end - SECOND:
        return f"the file is cut off in the middle of a frame, so the picture stops at {clock(end)}."
    return f"the picture is damaged at {clock(damaged_at)}. What can be read of the rest runs to {clock(end)}."


def share(video: Video, case: QuerySet[Case], workspace: Path) -> None:
    """Unless every machine can read an examined file already, stores a copy and points its row at that."""
    if files.exists(video.path):
        return
    twins = Video.objects.filter(part__case__in=case, sha256=video.sha256)
    if twin := next((twin for twin in twins if files.exists(twin.path)), None):
        video.location, video.modified_ns = twin.location, twin.modified_ns
        return
    source = video.path
    if not source.is_relative_to(workspace):
        video.location = settings.HOME.name_of(workspace / uuid4().hex / source.name)
    files.copy_in(source, video.path)


def verified_path(video: Video) -> Path:
    """The source, on this machine."""
    require_intact(video)
    return files.fetch(video.path)


def require_intact(video: VideoFile) -> None:
    """Labels, and all that is cached under a video's hash, are of its content. No other may stand in for that."""
    if cause := fault(video):
        raise Refusal(cause)


def fault(video: VideoFile) -> str:
    """Why the file is not the one that was ingested, or nothing. Cheap enough to ask at every request."""
    if not files.exists(video.path):
        return f"{_called(video)} is missing. Put it back, or ingest its case again from where it is now."
    if not files.may_have_changed(video.path, video.size, video.modified_ns) or _is_same_file(video):
        return ""
    return (
        f"{_called(video)} has changed since it was ingested. Put the original back, ingest its case again if the "
        "file was unfinished then, or replace the video on the case's Parts page."
    )


def _called(video: VideoFile) -> object:
    is_hidden = isinstance(video, Video | ReplacedVideo) and not viewer.sees_file_names(video.part.case.project_id)
    return "The video's file" if is_hidden else video.path


def _is_same_file(video: VideoFile) -> bool:
    stat = video.path.stat()
    if stat.st_size != video.size:
        return False
    if stat.st_mtime_ns != video.modified_ns:
        if _sha256_at(video.path, stat.st_mtime_ns) != video.sha256:
            return False
        # It was only touched or copied back, and no other process need read it all to learn that.
        video.memo_file.unlink(missing_ok=True)
        Video.objects.filter(location=video.location, sha256=video.sha256).update(modified_ns=stat.st_mtime_ns)
    return True


def _require_unchanged(file: Path, before: os.stat_result) -> None:
    now = file.stat()
    if (now.st_size, now.st_mtime_ns) != (before.st_size, before.st_mtime_ns):
        raise Refusal(f"{file.name} is still being written. Add it when it is finished.")


@lru_cache
def _sha256_at(file: Path, modified_ns: int) -> str:
    return _sha256(file)


def _sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
