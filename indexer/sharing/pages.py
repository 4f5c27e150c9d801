from django.db.models import Count, F, Sum
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from annotations.errors import Refusal
from annotations.pages.base import SignedInRequest, paginate, project_page, visible_case, visible_project
from annotations.taxonomy.lookup import Taxonomy
from annotations.taxonomy.paths import title
from indexer.jobs.pages import with_permissions
from indexer.library import clips
from indexer.library.filter_forms import refused
from indexer.library.filters import read
from indexer.models import Collection
from indexer.sharing import downloads
from indexer.sharing.collections import changeable_by, may_change
from indexer.sharing.download_plan import DownloadPlan
from indexer.sharing.serializers import ClipOptions

SHOWN_DOWNLOADS = 20


def collections(request: SignedInRequest, pk: int) -> HttpResponse:
    project = visible_project(request, pk)
    length = Sum(F("clips__lead_in_us") + F("clips__duration_us"), default=0)
    found = project.collections.annotate(size=Count("clips"), duration_us=length)
    context = {
        "page": paginate(request, found.select_related("owner").order_by("name", "pk")),
        "downloads": downloads.owned_by(request.user).filter(project=project)[:SHOWN_DOWNLOADS],
    }
    return project_page(request, project, "sharing/collections.html", **context)


def collection(request: SignedInRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Collection.objects.visible_to(request.user), pk=pk)
    context = {
        "collection": found,
        "cards": clips.cards(found.project, found.clips.all()),
        "may_change": may_change(found, request.user),
    }
    return project_page(request, found.project, "sharing/collection.html", **context)


def download(request: SignedInRequest, pk: int) -> HttpResponse:
    found = downloads.find(request.user, pk)
    context = {
        "download": found,
        "plan": DownloadPlan(found),
        "jobs": with_permissions(request, found.project.jobs.filter(download=found)),
    }
    return project_page(request, found.project, "sharing/download.html", **context)


def clip(request: SignedInRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    context = {"case": case, "length_us": case.layout().duration_us}
    try:
        card = clips.stretch_card(case, **read(ClipOptions, request.GET))
    except Refusal as refusal:
        return refused(request, case.project, "sharing/clip.html", refusal, **context)
    context["collections"] = changeable_by(case.project, request.user)
    context["labels"] = {".".join(path): title(path) for path in Taxonomy(case.project).tree}
    return project_page(request, case.project, "sharing/clip.html", card=card, **context)
