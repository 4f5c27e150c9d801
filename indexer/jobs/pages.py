from collections.abc import Iterable

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.module_loading import import_string

from annotations.pages.base import SignedInRequest, paginate, project_page, visible_project
from indexer.jobs.kinds import kind_of
from indexer.jobs.queue import may_cancel
from indexer.jobs.shown import as_shown, is_withheld
from indexer.jobs.workers import why_cards_are_unused
from indexer.models import Job
from indexer.web.charts import training_chart


def jobs(request: SignedInRequest, pk: int) -> HttpResponse:
    project = visible_project(request, pk)
    found = project.jobs.filter(created_by=request.user) if "mine" in request.GET else project.jobs.all()
    page = paginate(request, found.defer("options", "result", "curves").select_related("case", "created_by"))
    context = {"page": page, "jobs": _rows(request, page), "unused_cards": why_cards_are_unused()}
    return project_page(request, project, "jobs/jobs.html", **context)


def job(request: SignedInRequest, pk: int) -> HttpResponse:
    """A job's progress, and its result as its kind shows it."""
    found = get_object_or_404(Job.objects.visible_to(request.user), pk=pk)
    if is_withheld(found):
        return project_page(request, found.project, "jobs/withheld.html", jobs=_rows(request, [found]))
    kind, shown = kind_of(found), as_shown(found)
    context = {
        "job": shown,
        "jobs": _rows(request, [found]),
        "curves": training_chart(found.curves),
        **(import_string(kind.context)(request, shown) if kind.context else {}),
    }
    return project_page(request, found.project, kind.template, **context)


def with_permissions(request: SignedInRequest, found: QuerySet[Job]) -> list[tuple[Job, bool]]:
    """Each job with whether this user may cancel it."""
    return _rows(request, found.select_related("case", "created_by"))


def _rows(request: SignedInRequest, found: Iterable[Job]) -> list[tuple[Job, bool]]:
    return [(as_shown(job), may_cancel(job, request.user)) for job in found]
