from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from annotations.pages.base import PAGE_SIZE, SignedInRequest, paginate, project_page, visible_project
from annotations.taxonomy.lookup import Taxonomy
from indexer.jobs.queue import may_cancel
from indexer.models import Job
from indexer.prelabelling.new_labels import additions
from indexer.prelabelling.versions import active_model
from indexer.web.charts import training_chart


def jobs(request: SignedInRequest, pk: int) -> HttpResponse:
    project = visible_project(request, pk)
    page = paginate(request, project.jobs.defer("result", "curves").select_related("case", "created_by"))
    shown = [(job, may_cancel(job, request.user)) for job in page]
    return project_page(request, project, "jobs/jobs.html", page=page, jobs=shown)


def job(request: SignedInRequest, pk: int) -> HttpResponse:
    """A job's progress and result. After an ingest, also the jobs that it started for its cases."""
    found = get_object_or_404(Job.objects.visible_to(request.user), pk=pk)
    shown = Q(pk=found.pk)
    if found.kind in (Job.Kind.INGEST, Job.Kind.PULL) and found.result:
        added = [case["id"] for case in found.result["cases"]]
        shown |= Q(case__in=added, pk__gt=found.pk, created_at__lte=found.finished_at)
    made = found.result.get("id") if found.kind in (Job.Kind.TRAIN, Job.Kind.IMPORT_MODEL) else None
    version = found.project.model_versions.filter(pk=made).first() if made else None
    context = {
        "version": version,
        "active": active_model(found.project),
        "additions": version and additions(version, Taxonomy(found.project)),
        "job": found,
        "jobs": with_permissions(request, found.project.jobs.filter(shown).order_by("pk")[:PAGE_SIZE]),
        "curves": training_chart(found.curves),
    }
    return project_page(request, found.project, "jobs/job.html", **context)


def with_permissions(request: SignedInRequest, found: QuerySet[Job]) -> list[tuple[Job, bool]]:
    """Each job with whether this user may cancel it."""
    return [(job, may_cancel(job, request.user)) for job in found.select_related("case", "created_by")]
