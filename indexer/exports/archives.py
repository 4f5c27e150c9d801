"""Data sets that a job makes for download. A project keeps only the latest of each format."""

from pathlib import Path

from django.conf import settings

from annotations.errors import Refusal
from annotations.models import User
from indexer.exports.formats import FORMATS
from indexer.exports.jobs import DATASET, DatasetOptions, DatasetResult
from indexer.models import Job, LogEntry
from indexer.storage import files
from inference.progress import Progress


@DATASET.handles
def run(job: Job, options: DatasetOptions, progress: Progress) -> DatasetResult:
    data_set, file = FORMATS[options.format](job.project, [], frame_rate=options.frame_rate), _file(job)
    with files.writing(file) as draft, draft.open("wb") as target:
        data_set.write(target, progress)
    others = files.listing(file.parent).keys() - {file}
    files.delete(*(older for older in others if older.name.startswith(options.format)))
    return DatasetResult(data_set.summary, data_set.fingerprint)


def release(job: Job, user: User) -> Path:
    if job.state != Job.State.SUCCEEDED or not files.exists(_file(job)):
        raise Refusal("This export is not finished, or is no longer kept. Export again.")
    data_set = FORMATS[DATASET.options_of(job).format](job.project, [])
    if data_set.fingerprint != DATASET.result_of(job).fingerprint:
        raise Refusal("Labels, approvals or video have changed since these clips were cut. Export again.")
    if data_set.disclosure:
        job.project.log.create(
            user=user, kind=LogEntry.Kind.DOWNLOADED, text=f"{_file(job).name}: {data_set.disclosure}"
        )
    return _file(job)


def folder(project_id: int) -> Path:
    return Path(settings.HOME.downloads, f"datasets-{project_id}")


def _file(job: Job) -> Path:
    return folder(job.project_id) / f"{DATASET.options_of(job).format}-{job.pk}.zip"
