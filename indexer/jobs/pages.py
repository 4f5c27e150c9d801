from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.module_loading import import_string

from annotations.pages.base import SignedInRequest, paginate, project_page, visible_project
from indexer.jobs.kinds import kind_of
from indexer.jobs.queue import may_cancel
from indexer.models import Job
from indexer.web.charts import training_chart


def jobs(request: SignedInRequest, pk: int) -> HttpResponse:
    project = visible_project(request, pk)
    page = paginate(request, project.jobs.defer("result", "curves").select_related("case", "created_by"))
    shown = [(job, may_cancel(job, request.user)) for job in page]
    return project_page(request, project, "jobs/jobs.html", page=page, jobs=shown)


def job(request: SignedInRequest, pk: int) -> HttpResponse:
    """A job's progress, and its result as its kind shows it."""
    found = get_object_or_404(Job.objects.visible_to(request.user), pk=pk)
    kind = kind_of(found)
    context = {
        "job": found,
        "jobs": [(found, may_cancel(found, request.user))],
        "curves": training_chart(found.curves),
        **(import_string(kind.context)(request, found) if kind.context else {}),
    }
    return project_page(request, found.project, kind.template, **context)


def with_permissions(request: SignedInRequest, found: QuerySet[Job]) -> list[tuple[Job, bool]]:
    """Each job with whether this user may cancel it."""
    return [(job, may_cancel(job, request.user)) for job in found.select_related("case", "created_by")]
