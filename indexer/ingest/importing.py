"""Ingest as a whole: many cases, of which one may fail without stopping the others."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PurePath

from annotations.errors import Refusal
from annotations.models import Project, User
from annotations.taxonomy.lookup import Taxonomy
from indexer.ingest import folders, uploads
from indexer.ingest.batch import ImportBatch
from indexer.ingest.choices import without_options
from indexer.ingest.discovery import kind_of, may_be_dicom
from indexer.ingest.jobs import DRY_RUN, INGEST, ImportOptions, ImportResult, StoredCases
from indexer.ingest.parts import follow_up
from indexer.ingest.storing import CaseImportReport
from indexer.ingest.unused import is_litter
from indexer.jobs.queue import enqueue
from indexer.jobs.runner import PartlyFailed
from indexer.models import Job
from inference.progress import Progress


def request(project: Project, user: User, options: ImportOptions, *, dry_run: bool | None) -> Job:
    """Queues an import or its dry run. Left to itself, it tries out all but the uploaded videos of one named case."""
    if not options.uploads and not options.paths:
        raise Refusal("Choose some files.")
    given = uploads.complete(project, options.uploads, user)
    folders.require_allowed(project, map(Path, options.paths))
    if dry_run is None:
        names = [PurePath(each.name) for each in given]
        only_videos = all(
            kind_of(name) == "video" or (may_be_dicom(name) and kind_of(name) != "export") for name in names
        )
        withheld_only_litter = all(map(is_litter, map(PurePath, options.withheld)))
        dry_run = bool(options.paths) or not (options.choices.case and only_videos and withheld_only_litter)
    return enqueue(DRY_RUN if dry_run else INGEST, project, options, user=user)


@INGEST.handles
def run(job: Job, options: ImportOptions, progress: Progress) -> ImportResult:
    """After a failure the uploads stay, for another try."""
    batch = ImportBatch(job, options, progress)
    reports, unused = followed_up(job, batch.store(), prelabel=options.prelabel is not False), batch.unused.lines()
    if all(report.outcome == "skipped" for report in reports):
        raise Refusal("\n".join([reports[0].summary[0], *(f"Not used: {line}" for line in unused)]))
    stored = stored_cases(job, reports)
    result = ImportResult(stored.cases, stored.labels, stored.levels, unused)
    raise_if_any_failed(result)
    uploads.discard(job.project.uploads.filter(pk__in=options.uploads))
    return result


def followed_up(job: Job, reports: Iterable[CaseImportReport], *, prelabel: bool = True) -> list[CaseImportReport]:
    """Starts each case's next jobs as soon as it is stored."""
    done = []
    for report in reports:
        if report.videos:
            follow_up(job.project.cases.get(name=report.case), job.created_by, prelabel=prelabel)
        done.append(report)
    return done


def stored_cases(job: Job, reports: list[CaseImportReport]) -> StoredCases:
    if job.created_by:
        reports = [replace(report, error=without_options(report.error)) for report in reports]
    taxonomy = Taxonomy(job.project)
    paths = [label.path for label in taxonomy.labels.values()]
    levels = {
        level: len({path[depth] for path in paths if depth < len(path)}) for depth, level in enumerate(taxonomy.levels)
    }
    return StoredCases(cases=reports, labels=len(paths), levels=levels)


def raise_if_any_failed(result: StoredCases) -> None:
    if failed := [report for report in result.cases if report.error]:
        several = len(result.cases) > 1
        errors = [f"{each.case}: {each.error}" if each.case and several else each.error for each in failed]
        raise PartlyFailed("\n".join(errors), result)
