"""Data sets that a job makes for download. A project keeps only the latest of each format."""

from pathlib import Path
from typing import Any

from django.conf import settings

from annotations.errors import Refusal
from annotations.models import User
from indexer.exports import frames
from indexer.exports.microclips import MicroclipSet
from indexer.models import Job, LogEntry
from indexer.storage import files
from inference.progress import Progress

FORMATS = ("frames", "microclips")


def run(job: Job, progress: Progress) -> dict[str, Any]:
    """Options: `format` and `frame_rate`."""
    result, file = {"summary": "A label for each frame of each labelled case."}, _file(job)
    with files.writing(file) as draft, draft.open("wb") as target:
        if job.options["format"] == "frames":
            frames.write(job.project, [], "current", job.options["frame_rate"], target, progress)
        else:
            clips = MicroclipSet(job.project, [])
            clips.write(target, progress)
            result = {"summary": clips.summary, "fingerprint": clips.fingerprint}
    others = files.listing(file.parent).keys() - {file}
    files.delete(*(older for older in others if older.name.startswith(job.options["format"])))
    return result


def release(job: Job, user: User) -> Path:
    if job.state != Job.State.SUCCEEDED or not files.exists(_file(job)):
        raise Refusal("This export is not finished, or is no longer kept. Export again.")
    if job.options["format"] == "microclips":
        clips = MicroclipSet(job.project, [])
        if clips.fingerprint != job.result["fingerprint"]:
            raise Refusal("Labels, approvals or video have changed since these clips were cut. Export again.")
        cases = ", ".join(dict.fromkeys(f"{clip.screening.case} as {clip.case}" for clip in clips.clips))
        job.project.log.create(user=user, kind=LogEntry.Kind.DOWNLOADED, text=f"{_file(job).name}: {cases}")
    return _file(job)


def folder(project_id: int) -> Path:
    return Path(settings.HOME.downloads, f"datasets-{project_id}")


def _file(job: Job) -> Path:
    return folder(job.project_id) / f"{job.options['format']}-{job.pk}.zip"
