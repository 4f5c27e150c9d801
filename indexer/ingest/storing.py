"""Writes one case: all of it, or nothing."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from django.db import transaction

from annotations import dealing, timelines
from annotations.errors import Refusal
from annotations.formats.label_studio.importing import import_labels, keep_originals
from annotations.formats.label_studio.placed import place_tasks
from annotations.formats.label_studio.report import LabelReport
from annotations.formats.listings import Listing
from annotations.models import Case, Project, Status, User
from annotations.names import is_one_line
from annotations.taxonomy.editing import lock_taxonomy
from annotations.viewer import gives_away
from indexer.ingest import parts as case_parts
from indexer.ingest import replacing
from indexer.ingest.choices import Choices
from indexer.ingest.label_files import read_again
from indexer.ingest.placing import store_parts, unfinished_copies
from indexer.ingest.placing_listings import STAND_IN, ListingPlacer
from indexer.ingest.planning import IncomingPart
from indexer.media.sources import examine, share
from indexer.models import Operation, Video
from indexer.storage.failures import explain
from inference.errors import InferenceError
from inference.progress import Progress

EXPECTED_FAILURES = (Refusal, InferenceError, OSError)


@dataclass
class CaseImportReport:
    case: str
    id: int | None = None
    outcome: str = "unchanged"  # or created, updated, skipped, failed
    error: str = ""
    parts: list[str] = field(default_factory=list)
    durations_us: dict[str, int] = field(default_factory=dict)
    videos: int = 0
    labels: LabelReport | None = None
    summary: list[str] = field(default_factory=list)  # what was changed or noticed, in sentences

    def failed(self, cause: object) -> Self:
        self.outcome, self.error = "failed", explain(cause)
        return self


def store_case(
    project: Project,
    name: str,
    incoming: list[IncomingPart],
    author: User | None,
    choices: Choices,
    workspace: Path,
    progress: Progress,
    *,
    listings: Sequence[Listing] = (),
    operations: Collection[Operation] = (),
    dry_run: bool = False,
) -> CaseImportReport:
    """A dry run takes the very same steps and rolls them back, so it cannot differ from what follows."""
    try:
        if problem := next((each.problem for each in incoming if each.problem), None):
            raise Refusal(problem)
        if not is_one_line(name) or not 0 < len(name) <= 200:
            raise Refusal(f"{name[:60]!r} cannot be a case's name, which is one line of 1 to 200 characters.")
        # Reading the videos is slow, so it happens before any lock is taken.
        videos, unfinished = {}, set()
        for index, each in enumerate(incoming):
            progress(index / len(incoming), f"Reading {each.name}")
            if each.video:
                videos[each.name] = examine(each.video)
                unfinished |= unfinished_copies(videos[each.name], each.name, project, name)
                if not dry_run:
                    share(videos[each.name], project.cases.filter(name=name), workspace)
        with transaction.atomic():
            report = _write(project, name, incoming, list(listings), videos, unfinished, author, choices, dry_run)
            project.operations.filter(pk__in=[each.pk for each in operations], case=None).update(case=report.id)
            if dry_run or not report.parts:
                transaction.set_rollback(True)
    except EXPECTED_FAILURES as failure:
        return CaseImportReport(name).failed(failure)
    if not report.parts:
        cause = f"{name} has no video, and its export has no finished annotation with labelled regions."
        return CaseImportReport(name, outcome="skipped", summary=[cause])
    return report


def _write(
    project: Project,
    name: str,
    incoming: list[IncomingPart],
    listings: list[Listing],
    videos: dict[str, Video],
    unfinished: set[str],
    author: User | None,
    choices: Choices,
    dry_run: bool,
) -> CaseImportReport:
    taxonomy = lock_taxonomy(project)
    # Recorders name files after patients, and often their folders too.
    is_private = any(each.names_case or gives_away(name, each.name) for each in incoming)
    is_private |= not incoming and _is_file_name(name, listings)
    case, created = project.cases.get_or_create(name=name, defaults={"private_name": is_private})
    case.lock()
    if author and (choices.replace or name in choices.order) and not case_parts.may_change(case, author):
        raise Refusal(case_parts.ADMINS_ONLY)
    report, before = CaseImportReport(name, case.pk), None if created else _state(case)
    was_reviewed = case.status in (Status.SUBMITTED, Status.APPROVED)
    earlier = list(case.parts.select_related("video"))
    earlier_videos = _videos(case) if earlier else {}
    had_stand_in = any(part.name == STAND_IN for part in earlier)
    tasks = store_parts(case, earlier, incoming, videos, unfinished, choices, report.summary)
    case_parts.arrange(case, earlier, choices.order.get(name) or ([] if earlier else _order_of_own_export(incoming)))
    if earlier and _videos(case) != earlier_videos:  # whoever reviewed the case has not seen these pictures
        if choices.replace and not unfinished and _videos(case).keys() == earlier_videos.keys():
            replacing.review_afresh(case)
        else:
            timelines.reopen(case, "A part's video was added or completed.")
    if had_stand_in and incoming and not listings:
        listings = read_again(case)
    placed = [*place_tasks(tasks), *ListingPlacer(case, listings, choices.matches, report.summary).place()]
    if placed:
        report.labels = import_labels(case, placed, taxonomy, author, choices)
        report.summary += report.labels.summary() if report.labels.revision else []
        if not dry_run:
            report.summary += report.labels.decisions() if report.labels.revision else []
            read_as = dict.fromkeys((task.original for each in tasks.values() for task in each), choices.reading)
            keep_originals(case, read_as | {each.original: each.read_as for each in listings})
    if created:
        dealing.deal(case)
    _describe(case, report)
    if was_reviewed and case.status == Status.IN_CORRECTION:
        report.summary.append("The case goes back to correction, and needs approval again.")
    if created or _state(case) != before:
        report.outcome = "created" if created else "updated"
    return report


def _is_file_name(name: str, listings: list[Listing]) -> bool:
    files = (file for each in listings if each.case != name for file in (each.original.name, *each.videos))
    return any(file.startswith(name) for file in files)


def _order_of_own_export(incoming: list[IncomingPart]) -> list[str]:
    """Scopeline writes a case's tasks in playing order, which someone may have set by hand."""
    is_own = all(each.tasks and each.tasks[0].case and not each.video for each in incoming)
    return [each.name for each in incoming] if is_own else []


def _videos(case: Case) -> dict[int, str]:
    return dict(Video.objects.filter(part__case=case).values_list("part", "sha256"))


def _state(case: Case) -> object:
    parts = case.parts.values_list("name", "position", "duration_us", "video__location", "video__sha256")
    return list(parts), case.timelines.values("revisions").count(), case.source_exports.count()


def _describe(case: Case, report: CaseImportReport) -> None:
    rows = list(case.parts.values_list("name", "duration_us", "video__sha256"))
    report.durations_us = {name: duration_us for name, duration_us, _ in rows}
    report.parts = list(report.durations_us)
    hashes = [sha256 for *_, sha256 in rows if sha256]
    if not hashes:
        return
    report.videos = len(hashes)
    report.summary += [f"{name} has labels, but no video matches it." for name, _, sha256 in rows if not sha256]
    elsewhere = Video.objects.filter(part__case__project=case.project, sha256__in=hashes).exclude(part__case=case)
    for other in sorted(set(elsewhere.values_list("part__case__name", flat=True))):
        report.summary.append(f"The case {other} has some of the same video.")
