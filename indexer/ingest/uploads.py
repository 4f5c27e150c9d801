"""Files that arrive through the browser or the API, a piece at a time."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import Path, PurePath, PurePosixPath
from tempfile import mkdtemp

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from annotations.errors import Conflict, Refusal, TooLarge
from annotations.formats.label_studio.reading import MAX_EXPORT_BYTES
from annotations.models import Project, Role, User
from annotations.names import is_one_line
from indexer.ingest.discovery import kind_of, may_be_dicom, why_stray
from indexer.models import Job, Upload, video_files
from indexer.prelabelling import ahead
from indexer.storage import files
from inference.progress import Progress

MAX_UPLOAD_BYTES = 200 * 2**30
KEPT_FOR = timedelta(days=7)
ADMINS_ONLY = "Imported labels train the model without review, so only admins may add an export."


def begin(project: Project, user: User, name: str, length: int, modified: str) -> Upload:
    """`name` may start with the folders that the file was in."""
    path = PurePosixPath(name)
    if not is_one_line(name) or path.is_absolute() or len(name) > 1000 or not 0 < len(path.name.encode()) <= 255:
        raise Refusal(f"{name[:60]!r} is not a file name.")
    # Only its bytes can tell DICOM from an export without an extension, so the import checks those again.
    if not (kind := "dicom" if may_be_dicom(PurePath(path)) else kind_of(PurePath(path))):
        raise Refusal(f"{name} is neither a video nor a file of labels.")
    if kind not in ("video", "dicom") and not project.grants(user, Role.ADMIN):
        raise PermissionDenied(ADMINS_ONLY)
    if length > (limit := MAX_UPLOAD_BYTES if kind in ("video", "dicom", "zip") else MAX_EXPORT_BYTES):
        raise TooLarge(f"{name} is larger than the {limit // 2**20:,} MB allowed.")
    upload = Upload(project=project, user=user, name=str(path), length=length, modified=modified[:30])
    files.receiver(upload).begin()
    upload.save()
    return upload


def why_withheld(name: PurePath) -> str:
    """Why the browser did not send a file that was chosen. It sends all that `begin` would accept."""
    return (
        "only admins may add labels, since they train the model without review." if kind_of(name) else why_stray(name)
    )


def append(upload: Upload, offset: int, arriving: Iterable[bytes]) -> int:
    """Returns the new offset. What has arrived stays, however the request ends."""
    receiver = files.receiver(upload)
    if not receiver.expects(offset):
        raise Conflict(f"{upload} has {receiver.offset} bytes, not {offset}.")
    upload.save(update_fields=["touched_at"])
    reached = receiver.append(offset, _no_more_than_announced(upload, offset, arriving))
    if offset < reached == upload.length and kind_of(PurePath(upload.name)) == "video":
        ahead.request(upload)
    return reached


def _no_more_than_announced(upload: Upload, offset: int, arriving: Iterable[bytes]) -> Iterator[bytes]:
    for piece in arriving:
        if (offset := offset + len(piece)) > upload.length:
            raise TooLarge(f"{upload} is longer than the {upload.length} bytes that were announced.")
        yield piece


def is_complete(upload: Upload) -> bool:
    return files.receiver(upload).offset >= upload.length


def complete(project: Project, ids: list[int], user: User | None = None) -> list[Upload]:
    """Given a user, only their own, unless they are an admin."""
    found = project.uploads.filter(pk__in=ids)
    uploads = list(found if not user or project.grants(user, Role.ADMIN) else found.filter(user=user))
    if len(uploads) < len(set(ids)):
        raise Refusal("Some of these uploads are gone: they were imported, discarded or too old. Add the files again.")
    if unfinished := next((upload for upload in uploads if not is_complete(upload)), None):
        raise Refusal(f"{unfinished} has not finished uploading.")
    return uploads


def received(upload: Upload, workspace: Path, progress: Progress) -> Path:
    """A complete upload, on this machine."""
    Upload.objects.filter(pk=upload.pk).update(touched_at=timezone.now())  # so that it cannot expire while it is read
    return files.receiver(upload).whole(workspace, progress)


def discard(uploads: Iterable[Upload]) -> None:
    for upload in uploads:
        with files.receiver(upload).discarding():
            delete_unregistered(upload.path.parent)
            ahead.delete_with_features(upload)


def discard_expired() -> None:
    discard(Upload.objects.filter(touched_at__lt=timezone.now() - KEPT_FOR))


def unfit_for_backups(kept: Iterable[Path]) -> set[Path]:
    """Those of these files that may be DICOM on its way in, with all its patient's tags."""
    folder, names = settings.HOME.uploads, {each.uuid.hex: each.name for each in Upload.objects.all()}
    videos = {video.path for video in video_files()}  # one from Label Studio may have no extension either
    inside = (file for file in kept if file.is_relative_to(folder) and file not in videos)
    return {file for file in inside if _may_hold_tags(names.get(file.relative_to(folder).parts[0], file.name))}


def discard_unrestored() -> None:
    """After a restore, so that choosing such a file again starts afresh."""
    discard(each for each in Upload.objects.all() if _may_hold_tags(each.name) and not files.receiver(each).offset)


def _may_hold_tags(name: str) -> bool:
    return may_be_dicom(PurePath(name)) or kind_of(PurePath(name)) == "zip"


def workspace(job: Job) -> Path:
    """A folder for what a job unpacks or downloads. Videos that it registers stay there."""
    return Path(mkdtemp(prefix=_workspace_prefix(job), dir=settings.HOME.uploads))


def clear_workspace(job: Job) -> None:
    """An earlier attempt may have made one too, even on another machine."""
    for folder in files.starting_with(settings.HOME.uploads / _workspace_prefix(job)):
        delete_unregistered(folder)


def _workspace_prefix(job: Job) -> str:
    """A home can outlive its database, and hold the only copy of a video under a number that a new job takes."""
    return f"job-{job.pk}-{job.created_at.timestamp():.0f}-"


def delete_unregistered(folder: Path) -> None:
    """Leaves only the videos of parts. The database has its own copy of an export."""
    kept = {video.path for video in video_files(location__contains=folder.name)}
    files.delete(*{*files.listing(folder), *files.on_disk(folder)} - kept)
    for path in [*sorted(folder.rglob("*"), reverse=True), folder]:
        with suppress(OSError):  # not an empty folder
            path.rmdir()
