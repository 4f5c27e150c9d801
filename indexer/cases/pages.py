from django.db.models import Exists, OuterRef
from django.http import HttpResponse

from annotations import exports
from annotations.errors import Refusal
from annotations.models import Role
from annotations.pages.base import SignedInRequest, paginate, project_page, visible_case, visible_project
from annotations.taxonomy.lookup import Taxonomy
from indexer.cases import dates, deletion, details, listing
from indexer.jobs.pages import with_permissions
from indexer.library.filter_forms import case_choices, refused
from indexer.library.filters import read
from indexer.library.index import table_of
from indexer.library.label_table import LabelTable
from indexer.library.ribbons import ribbon
from indexer.models import Job, Prelabel, Video
from indexer.prelabelling.versions import active_model
from indexer.privacy.summary import panel_context

SHOWN_JOBS = 5


def cases(request: SignedInRequest, pk: int) -> HttpResponse:
    project, template = visible_project(request, pk), "cases/cases.html"
    choices = {"people": listing.assignees(project), **case_choices(project)}
    try:
        found = listing.find(project, **read(listing.ListOptions, request.GET))
    except Refusal as refusal:
        return refused(request, project, template, refusal, **choices)
    # Only the page's own rows are worth looking into.
    page, labels = paginate(request, found.values_list("pk", flat=True)), LabelTable(Taxonomy(project))
    shown = found.filter(pk__in=list(page)).annotate(
        has_video=Exists(Video.objects.filter(part__case=OuterRef("pk"))),
        unfamiliar=Exists(Prelabel.objects.filter(revision=OuterRef("current_revision"), unfamiliar=True)),
    )
    shown = shown.select_related("assignee").prefetch_related(
        "parts", "editing_times", "tags", "field_values__field", "readings__reader"
    )
    page.object_list = list(shown)
    table = table_of(page, labels)
    context = {
        "page": page,
        "rows": [
            (case, ribbon(table, table.row(case.pk), 0), sum(time.seconds for time in case.editing_times.all()))
            for case in page
        ],
        "sort": request.GET.get("sort") or "name",
        "more_filters": any(
            value for name, value in request.GET.items() if name not in ("q", "assignee", "sort", "page")
        ),
        "may_assign": project.is_led_by(request.user),
        "export_formats": {name: each for name, each in exports.FORMATS.items() if not each.holds_one_case},
        "legend": labels.legend(0),
        "model": active_model(project),
        "jobs": with_permissions(request, project.jobs.filter(state__in=Job.UNFINISHED).order_by("pk")[:SHOWN_JOBS]),
    }
    return project_page(request, project, template, **context, **choices)


def case_details(request: SignedInRequest, pk: int) -> HttpResponse:
    case = visible_case(request, pk)
    context = {
        "case": case,
        "details": details.details_of(case),
        "learners": deletion.learners(case),
        "shared_exports": deletion.shared_exports(case),
        **panel_context(request, case),
    }
    return project_page(request, case.project, "cases/details.html", **context, **case_choices(case.project))


def import_details(request: SignedInRequest, pk: int) -> HttpResponse:
    project = visible_project(request, pk, Role.ADMIN)
    return project_page(request, project, "cases/import_details.html", orders=dates.ORDERS)
