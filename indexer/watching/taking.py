"""Takes one finished file. It is copied, because recorders' folders are emptied, and shares drop out."""

import logging
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import uuid4

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import transaction

from annotations.errors import Refusal, Unavailable
from annotations.models import Project
from indexer.ingest import dicom, dicom_video, folders, uploads
from indexer.ingest.discovery import File
from indexer.ingest.planning import tidy
from indexer.ingest.unused import printable
from indexer.media.sources import examine
from indexer.models import Recording, Video, WatchedFile, WatchedFolder
from indexer.storage import files
from indexer.storage.failures import explain
from indexer.storage.space import NoRoom, require_space
from indexer.watching import filing, fingerprints
from indexer.watching.scanning import Found, State, digest
from inference.errors import InferenceError
from inference.progress import Progress

logger = logging.getLogger(__name__)

Outcome = WatchedFile.Outcome
MAX_ATTEMPTS = 3
BLOCK_BYTES = 2**20
LEFT_OUT = "left out, as was asked when the folder was set up."


class PassedOver(Exception):
    """For a file that nobody misses. Such files are counted by the message, and never named."""


def take(
    folder: WatchedFolder, found: Found, state: State, present: Callable[[], set[str]], progress: Progress
) -> WatchedFile.Outcome:
    """Whatever happens is noted in the file's row, and leaves no copy behind that no part plays."""
    row = _begin(folder.project, found, state)
    workspace = settings.HOME.uploads / row.copy_folder
    try:
        if row.attempts > MAX_ATTEMPTS:
            raise Refusal(f"The worker stopped {MAX_ATTEMPTS} times while reading it.")
        if folder.project.watched_files.filter(
            outcome=Outcome.PASSED_OVER, reason=LEFT_OUT, **state._asdict()
        ).exists():
            raise PassedOver(LEFT_OUT)  # and moved since
        workspace.mkdir()
        copy, study = _fetch(folder.project, found, state, workspace, progress)
        video = examine(copy)
        recording = _recording(found, state, video, study, progress)
        files.publish(copy)
        with transaction.atomic():
            folder.project.lock()
            why = filing.file(folder, found, video, recording, study, present)
            _end(row, Outcome.PASSED_OVER if why else Outcome.TAKEN, why)
    except PassedOver as why:
        _end(row, Outcome.PASSED_OVER, str(why))
    except (OSError, Unavailable, NoRoom) as failure:
        _end(row, Outcome.POSTPONED, f"{explain(failure)} It will be tried again.", found.relative)
    except (Refusal, InferenceError) as failure:
        _end(row, Outcome.REFUSED, str(failure), found.relative)
    except DatabaseError:
        raise  # and the next look begins as after a crash
    except Exception as error:
        logger.exception("A watched file could not be taken.")
        _end(row, Outcome.REFUSED, f"Unexpected {type(error).__name__}. The log has the details.", found.relative)
    clear_copies(folder.project)
    return Outcome(row.outcome)


def clear_copies(project: Project) -> None:
    """Only for whoever holds the folder's lock. These may be from a worker that was killed."""
    for row in project.watched_files.exclude(copy_folder=""):
        uploads.delete_unregistered(settings.HOME.uploads / row.copy_folder)
        project.watched_files.filter(pk=row.pk).update(copy_folder="")


def _begin(project: Project, found: Found, state: State) -> WatchedFile:
    """Counts the attempt first, so that a file which crashes the worker cannot do so for ever."""
    row, _ = project.watched_files.get_or_create(place=digest(found.path), defaults=state._asdict())
    row.size, row.modified_ns = state
    row.outcome, row.attempts, row.copy_folder = Outcome.READING, row.attempts + 1, f"watched-{uuid4().hex}"
    row.save()
    return row


def _end(row: WatchedFile, outcome: WatchedFile.Outcome, reason: str = "", name: str = "") -> None:
    row.outcome, row.reason, row.name, row.attempts = outcome, printable(reason), printable(name), 0
    row.save()


def _fetch(project: Project, found: Found, state: State, workspace: Path, progress: Progress) -> tuple[Path, str]:
    """The copy, and its study if it was DICOM."""
    folders.require_allowed(project, [found.path])
    with found.path.open("rb") as source:  # first, so that a file which cannot be opened is not taken for a stray
        kind, study = File(found.path).kind, ""
        if kind == "video":
            copy = workspace / printable(tidy(found.path.name))
            require_space(state.size, copy.name)
            with copy.open("wb") as target:
                while block := source.read(BLOCK_BYTES):
                    target.write(block)
                    progress(0, "")
        elif kind == "dicom":
            try:
                clip = dicom.read(found.path)
            except dicom.NotVideo:
                raise PassedOver(dicom.NOT_VIDEO) from None
            copy, study = dicom_video.extract(clip, workspace, progress), clip.study
        else:
            raise PassedOver("neither video nor DICOM.")
    if State.of(found.path) != state:
        raise Unavailable("It changed while it was being read.")
    return copy, study


def _recording(found: Found, state: State, video: Video, study: str, progress: Progress) -> Recording:
    """Without a time in its name, it is taken to have ended when it was last written to."""
    fingerprint, duration_us = fingerprints.fingerprint(video.path, progress), video.info["duration_us"]
    written_from = datetime.fromtimestamp(state.modified_ns / 1e9, UTC) - timedelta(microseconds=duration_us)
    return Recording(
        place=digest(found.path),
        folder=digest(found.folder),
        series=found.series,
        counter=found.name.counter,
        started_at=None if study else found.name.stamp or written_from,
        is_stamped=bool(found.name.stamp),
        duration_us=duration_us,
        fingerprint=fingerprint,
        opening=fingerprint[: fingerprints.LENGTH],
    )
