"""Data sets that a job makes for download. A project keeps the latest of each format, and a case's video for a week."""

import time
from pathlib import Path

from django.conf import settings

from annotations.errors import Refusal
from annotations.models import User
from indexer.exports.data_set import DataSet
from indexer.exports.formats import FORMATS
from indexer.exports.jobs import DATASET
from indexer.models import Job, LogEntry
from indexer.sharing.downloads import KEPT_FOR
from indexer.storage import files


def data_set_of(job: Job) -> DataSet:
    options = DATASET.options_of(job)
    names = [job.case.name] if job.case else []
    return FORMATS[options.format](
        job.project, names, frame_rate=options.frame_rate, approved_only=options.approved_only
    )


def release(job: Job, user: User) -> Path:
    if job.state != Job.State.SUCCEEDED or not files.exists(file := file_of(job)):
        raise Refusal("This export is not finished, or is no longer kept. Export again.")
    data_set = data_set_of(job)
    if data_set.fingerprint != DATASET.result_of(job).fingerprint:
        raise Refusal("The video, its labels or what is hidden in it have changed since it was cut. Export again.")
    if data_set.disclosure:
        job.project.log.create(user=user, kind=LogEntry.Kind.DOWNLOADED, text=f"{file.name}: {data_set.disclosure}")
    return file


def discard_earlier(job: Job) -> None:
    others = files.listing(folder(job.project_id)).keys() - {file_of(job)}
    files.delete(*(older for older in others if older.name.startswith(_prefix(job))))


def discard_expired() -> None:
    oldest_ns = (time.time() - KEPT_FOR.total_seconds()) * 1e9
    listed = files.listing(settings.HOME.downloads).items()
    files.delete(*(file for file, written_ns in listed if file.match("datasets-*/*.mp4") and written_ns < oldest_ns))


def folder(project_id: int) -> Path:
    return Path(settings.HOME.downloads, f"datasets-{project_id}")


def file_of(job: Job) -> Path:
    return folder(job.project_id) / f"{_prefix(job)}{job.pk}.{FORMATS[DATASET.options_of(job).format].suffix}"


def _prefix(job: Job) -> str:
    return DATASET.options_of(job).format + (f"-case-{job.case_id}-" if job.case_id else "-")
