"""Ingest as a whole: many cases, of which one may fail without stopping the others."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path, PurePath
from typing import Any

from annotations.errors import Refusal
from annotations.models import Project, User
from annotations.taxonomy.lookup import Taxonomy
from indexer.ingest import folders, uploads
from indexer.ingest.batch import Batch
from indexer.ingest.choices import Choices, without_options
from indexer.ingest.discovery import kind_of
from indexer.ingest.parts import follow_up
from indexer.ingest.storing import CaseReport
from indexer.ingest.unused import is_litter
from indexer.jobs.queue import enqueue
from indexer.jobs.runner import PartlyFailed
from indexer.models import Job
from inference.progress import Progress


def request(
    project: Project,
    user: User,
    upload_ids: list[int],
    paths: list[str],
    choices: Choices,
    preview: bool | None,
    withheld: list[str],
) -> Job:
    """Queues an import or its preview. Left to itself, it previews all but the uploaded videos of one named case."""
    if not upload_ids and not paths:
        raise Refusal("Choose some files.")
    given = uploads.complete(project, upload_ids, user)
    folders.require_allowed(project, map(Path, paths))
    if preview is None:
        only_videos = all(kind_of(PurePath(each.name)) == "video" for each in given)
        preview = bool(paths) or not (choices.case and only_videos and all(map(is_litter, map(PurePath, withheld))))
    kind = Job.Kind.PREVIEW if preview else Job.Kind.INGEST
    return enqueue(kind, project, user=user, uploads=upload_ids, paths=paths, withheld=withheld, choices=choices.dump())


def run(job: Job, progress: Progress) -> dict[str, Any]:
    """Takes the options of a `Batch`, and `prelabel`. After a failure the uploads stay, for another try."""
    batch = Batch(job, progress)
    reports, unused = followed_up(job, batch.store()), batch.unused.lines()
    if all(report.outcome == "skipped" for report in reports):
        raise Refusal("\n".join([reports[0].summary[0], *(f"Not used: {line}" for line in unused)]))
    result = outcome(job, reports, unused=unused)
    uploads.discard(job.project.uploads.filter(pk__in=job.options.get("uploads", [])))
    return result


def followed_up(job: Job, reports: Iterable[CaseReport]) -> list[CaseReport]:
    """Starts each case's next jobs as soon as it is stored."""
    done = []
    for report in reports:
        if report.videos:
            follow_up(
                job.project.cases.get(name=report.case), job.created_by, prelabel=job.options.get("prelabel", True)
            )
        done.append(report)
    return done


def outcome(job: Job, reports: list[CaseReport], **more: Any) -> dict[str, Any]:
    """The job's result. Raises if any case failed."""
    if job.created_by:
        reports = [replace(report, error=without_options(report.error)) for report in reports]
    taxonomy = Taxonomy(job.project)
    paths = [label.path for label in taxonomy.labels.values()]
    result = {
        "cases": [asdict(report) for report in reports],
        "labels": len(paths),
        "levels": {
            level: len({path[depth] for path in paths if depth < len(path)})
            for depth, level in enumerate(taxonomy.levels)
        },
        **more,
    }
    if failed := [report for report in reports if report.error]:
        errors = [f"{each.case}: {each.error}" if each.case and len(reports) > 1 else each.error for each in failed]
        raise PartlyFailed("\n".join(errors), result)
    return result
