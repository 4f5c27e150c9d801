"""A project's models, and the page of each."""

from typing import Any

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from annotations.models import Revision
from annotations.pages.base import SignedInRequest, paginate, project_page, visible_project
from annotations.taxonomy.lookup import Taxonomy
from indexer.jobs.pages import with_permissions
from indexer.jobs.shown import with_stand_ins
from indexer.library.label_table import LabelTable
from indexer.models import Job, ModelVersion
from indexer.prelabelling.jobs import READ
from indexer.prelabelling.new_labels import additions, named_event_scores
from indexer.prelabelling.versions import active_model
from indexer.training import held_out, model_report, plain_words, retraining
from indexer.training.jobs import EVALUATE, IMPORT_MODEL, TRAIN
from indexer.web import charts

SHOWN_ADVICE = 8
LEARNING_JOBS = (TRAIN.name, EVALUATE.name, IMPORT_MODEL.name, READ.name)


def models(request: SignedInRequest, pk: int) -> HttpResponse:
    project = visible_project(request, pk)
    taxonomy, plan = Taxonomy(project), retraining.plan_of(project)
    learning = project.jobs.filter(kind__in=LEARNING_JOBS)
    last = learning.values_list("pk", flat=True).first()
    versions = project.model_versions.defer("report", "video_hashes")
    disputes = held_out.disputes(project, taxonomy)[:SHOWN_ADVICE]
    comparable, reserved = set(retraining.comparable_cases(project)), set(plan.reserved_cases.all())
    context = {
        "versions": [(version, additions(version, taxonomy)) for version in versions],
        "active": active_model(project),
        "jobs": with_permissions(request, learning.filter(Q(state__in=Job.UNFINISHED) | Q(pk=last))),
        "label_next": retraining.label_next(project)[:SHOWN_ADVICE],
        "disputes": [clip for each in disputes for clip in model_report.clips(each.case, [each.stretch], taxonomy)],
        "plan": plan,
        "kept": retraining.kept_options(project),
        "reserved": reserved,
        "comparable": comparable,
        "reservable": sorted(comparable | reserved, key=str),
    }
    return project_page(request, project, "training/models.html", **context)


def model(request: SignedInRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion.objects.visible_to(request.user), pk=pk)
    taxonomy, report = Taxonomy(version.project), version.report
    version.scores = with_stand_ins(version.scores, version.project)
    rows = version.held_out_cases.select_related("revision__timeline__case")
    rows = rows.defer("disputed_rows", *held_out.REVISION_CONTENT)
    # They were stored in the order of their names, which the viewer may not be allowed to know.
    rows = rows.prefetch_related("revision__timeline__case__parts").order_by("revision__timeline__case_id")
    page = paginate(request, rows)
    reliability = [(point["confidence"], point["accuracy"]) for point in report.get("reliability", [])]
    revisions = version.training_revisions.select_related("timeline__case").defer(*Revision.CONTENT_FIELDS)
    levels = model_report.levels(version, taxonomy)
    context = {
        "version": version,
        "verdicts": plain_words.verdicts(levels, version.held_out_cases.defer("disputed_rows").iterator(50), taxonomy),
        "scored_count": len(version.scores.get("cases", [])),
        "active": active_model(version.project),
        "additions": additions(version, taxonomy),
        "revisions": sorted(revisions, key=lambda revision: str(revision.timeline.case)),
        "deleted_count": version.case_count - revisions.count(),
        "has_merged_labels": model_report.has_merged_labels(version, taxonomy),
        "level_headings": model_report.LEVEL_HEADINGS,
        "class_headings": model_report.CLASS_HEADINGS,
        "whole_path": model_report.in_order(report.get("whole_path", {})),
        "levels": levels,
        "events": named_event_scores(version, taxonomy),
        "reliability": charts.line_chart("Confidence", "Share that was right", {"Held-out samples": reliability}),
        "curves": charts.training_chart(version.job.curves) if version.job else None,
        "page": page,
        "cases": [model_report.case_row(row, version, taxonomy) for row in page],
        "deleted_cases": [] if page.has_next() else model_report.deleted_case_scores(version),
        "legend": LabelTable(taxonomy).legend(0),
        "galleries": model_report.galleries(rows.iterator(chunk_size=50), taxonomy),
    }
    return project_page(request, version.project, "training/model.html", **context)


def model_job_context(request: SignedInRequest, job: Job) -> dict[str, Any]:
    """The model that a job trained or imported, unless it has been deleted."""
    version = job.project.model_versions.filter(pk=job.result.get("id")).first()
    if not version:
        return {}
    taxonomy = Taxonomy(job.project)
    version.scores = with_stand_ins(version.scores, job.project)
    return {
        "version": version,
        "active": active_model(job.project),
        "additions": additions(version, taxonomy),
        "events": named_event_scores(version, taxonomy),
    }
