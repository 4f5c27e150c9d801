from django.db.models import Count, Sum
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from annotations.models import Role
from annotations.pages.base import SignedInRequest, paginate, project_page, visible_case, visible_project
from indexer.library import clips, dates, deletion, details, downloads
from indexer.library.collections import may_change
from indexer.library.download_plan import Plan
from indexer.library.pages.base import case_choices
from indexer.models import Collection
from indexer.pages.jobs import with_permissions

SHOWN_DOWNLOADS = 20


def collections(request: SignedInRequest, pk: int) -> HttpResponse:
    project = visible_project(request, pk)
    found = project.collections.annotate(size=Count("clips"), duration_us=Sum("clips__duration_us", default=0))
    context = {
        "page": paginate(request, found.select_related("owner").order_by("name", "pk")),
        "downloads": downloads.owned_by(request.user).filter(project=project)[:SHOWN_DOWNLOADS],
    }
    return project_page(request, project, "library/collections.html", **context)


def collection(request: SignedInRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Collection.objects.visible_to(request.user), pk=pk)
    context = {
        "collection": found,
        "cards": clips.cards(found.project, found.clips.all()),
        "may_change": may_change(found, request.user),
    }
    return project_page(request, found.project, "library/collection.html", **context)


def download(request: SignedInRequest, pk: int) -> HttpResponse:
    found = downloads.find(request.user, pk)
    context = {
        "download": found,
        "plan": Plan(found),
        "jobs": with_permissions(request, found.project.jobs.filter(download=found)),
    }
    return project_page(request, found.project, "library/download.html", **context)


def log(request: SignedInRequest, pk: int) -> HttpResponse:
    project = visible_project(request, pk, Role.ADMIN)
    return project_page(
        request, project, "library/log.html", page=paginate(request, project.log.select_related("user"))
    )


def case_details(request: SignedInRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    context = {
        "case": case,
        "details": details.details_of(case),
        "learners": deletion.learners(case),
        "shared_exports": deletion.shared_exports(case),
    }
    return project_page(request, case.project, "library/details.html", **context, **case_choices(case.project))


def import_details(request: SignedInRequest, pk: int) -> HttpResponse:
    project = visible_project(request, pk, Role.ADMIN)
    return project_page(request, project, "library/import_details.html", orders=dates.ORDERS)
