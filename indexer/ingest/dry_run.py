"""What an import would do, laid out so that each doubt can be settled before anything is kept."""

from collections import defaultdict
from dataclasses import asdict
from typing import Any

from django.db import transaction
from natsort import natsorted

from annotations.formats.label_studio.file_names import match_key
from annotations.formats.label_studio.labels import adopt
from annotations.formats.label_studio.report import LabelReport
from annotations.taxonomy.editing import lock_taxonomy
from indexer.ingest.batch import ImportBatch
from indexer.ingest.choices import without_options
from indexer.ingest.jobs import DRY_RUN, DryRunResult, ImportOptions
from indexer.ingest.planning import IncomingPart
from indexer.ingest.storing import CaseImportReport
from indexer.media.sources import examine
from indexer.models import Job
from inference.progress import Progress

# The page shows this many, those that need attention first.
SHOWN_CASES = 100
SHOWN_DOUBTS = 50
SHOWN_FILES = 500
SHOWN_TABLES = 10


@DRY_RUN.handles
def run(job: Job, options: ImportOptions, progress: Progress) -> DryRunResult:
    batch = ImportBatch(job, options, progress)
    reports = list(batch.store(dry_run=True))
    _note_shared_videos(batch, reports)
    labelled = [report.labels for report in reports if report.labels]
    urgent_first = sorted(reports, key=lambda each: (not each.error, not (each.labels and each.labels.doubts)))
    left_out = set(batch.choices.left_out)
    return DryRunResult(
        ready=sum(bool(report.parts) for report in reports),
        blocked=sum(bool(report.error) for report in reports),
        cases=[_case(report, batch.cases.get(report.case, [])) for report in urgent_first[:SHOWN_CASES]],
        more_cases=max(0, len(reports) - SHOWN_CASES),
        has_exports=any(file.kind == "export" for file in batch.files),
        overlaps=sum(each.overlaps for each in labelled),
        overlap_rules=sorted({each.overlap_rule for each in labelled} or {batch.choices.overlap_rule}),
        labels=_labels(batch, labelled),
        unused=batch.unused.lines(),
        tables=list(map(asdict, batch.label_files.shown.values()))[:SHOWN_TABLES],
        files=[{"id": file.id, "used": file.id not in left_out} for file in batch.files[:SHOWN_FILES]],
    )


def _case(report: CaseImportReport, incoming: list[IncomingPart]) -> dict[str, Any]:
    by_part = defaultdict(list)
    for each in incoming:
        by_part[match_key(each.match or each.name)].append(each)
    names = list(report.parts)
    known = set(map(match_key, names))
    names += natsorted(found[0].match or found[0].name for key, found in by_part.items() if key not in known)
    doubts = report.labels.doubts if report.labels else {}
    doubts_in_order = [{"part": part, **asdict(doubt)} for part, found in doubts.items() for doubt in found]
    return {
        "name": report.case,
        "outcome": report.outcome,
        "error": without_options(report.error),
        "summary": report.summary,
        "parts": [
            {
                "name": name,
                "duration_us": report.durations_us.get(name),
                "incoming": list(map(_incoming, by_part[match_key(name)])),
            }
            for name in names
        ],
        "doubts": doubts_in_order[:SHOWN_DOUBTS],
        "more_doubts": max(0, len(doubts_in_order) - SHOWN_DOUBTS),
    }


def _incoming(part: IncomingPart) -> dict[str, Any]:
    return {
        "id": part.id,
        "name": part.name,
        "has_video": part.video is not None,
        "is_stored": part.is_stored,
        "annotations": sum(len(task.annotations) for task in part.tasks),
        "match": part.match,
        "candidates": part.candidates,
        "undecided": bool(part.problem),
    }


def _labels(batch: ImportBatch, reports: list[LabelReport]) -> list[dict[str, Any]]:
    """New labels, and those that the user has redirected. All cases at once, since one may misspell another's."""
    meant = {text: label for each in reports for text, label in each.redirected.items()} | batch.choices.labels
    texts = dict.fromkeys([*(text for each in reports for text in each.new_labels), *meant])
    with transaction.atomic():
        taxonomy = lock_taxonomy(batch.job.project)
        adopted = adopt(texts, taxonomy, meant)
        transaction.set_rollback(True)
    rows = []
    for text in texts:
        path = taxonomy.labels[adopted.ids[text]].path
        alike = dict(adopted.look_alikes.get(text, []))
        suggestion = ".".join(alike.get(name, name) for name in path) if alike else ""
        rows.append({"text": text, "label": ".".join(path), "is_new": text in adopted.new, "suggestion": suggestion})
    return sorted(rows, key=lambda row: not row["suggestion"])


def _note_shared_videos(batch: ImportBatch, reports: list[CaseImportReport]) -> None:
    """Each case was tried alone, so none has seen the others' videos."""
    first_case: dict[str, str] = {}
    for report in (report for report in reports if report.videos):
        hashes = [examine(part.video).sha256 for part in batch.cases[report.case] if part.video]
        others = {first_case.setdefault(sha256, report.case) for sha256 in hashes} - {report.case}
        notes = [f"The case {other} has some of the same video." for other in sorted(others)]
        report.summary += [note for note in notes if note not in report.summary]
