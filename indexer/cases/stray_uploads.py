"""Finds the copies of a case that were uploaded and never imported, as when someone stops at the dry run."""

import hashlib
from pathlib import PurePath

from annotations.models import Case
from indexer.ingest.discovery import kind_of
from indexer.ingest.jobs import DRY_RUN, INGEST
from indexer.ingest.uploads import is_complete
from indexer.models import Upload, VideoFile, video_files
from indexer.storage import files

BYTES_PER_READ = 2**20


def of_case(case: Case) -> set[Upload]:
    """It may read whole videos, so it is not for use in a transaction."""
    uploads, videos = case.project.uploads.in_bulk(), video_files(part__case=case)
    found = {upload for upload in uploads.values() if _is_copy(upload, videos)}
    imports = case.project.jobs.filter(kind__in=(DRY_RUN.name, INGEST.name))
    for options, result in imports.values_list("options", "result").iterator():
        names = {report.get("name") or report.get("case") for report in result.get("cases", [])}
        if case.name in names:
            given = [uploads[pk] for pk in options.get("uploads", []) if pk in uploads]
            # Among other cases' files, a zip goes as a shared export does: it cannot be kept in part.
            found.update(each for each in given if len(names) == 1 or kind_of(PurePath(each.name)) == "zip")
    return found


def _is_copy(upload: Upload, videos: list[VideoFile]) -> bool:
    if not (alike := [video for video in videos if video.size == upload.length]):
        return False
    if not is_complete(upload):
        return any(video.path.name == upload.path.name for video in alike)
    return _sha256(upload) in {video.sha256 for video in alike}


def _sha256(upload: Upload) -> str:
    digest = hashlib.sha256()
    for piece in files.receiver(upload).pieces():
        with files.stream(piece) as content:
            while block := content.read(BYTES_PER_READ):
                digest.update(block)
    return digest.hexdigest()
