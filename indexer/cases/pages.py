from django.db.models import CharField, Exists, OuterRef, Q, QuerySet, Sum, Value
from django.db.models.functions import Cast, Concat
from django.http import HttpResponse

from annotations import viewer
from annotations.models import Case, EditingTime, Part, Project, Role, Status
from annotations.pages.base import SignedInRequest, paginate, project_page, visible_case, visible_project
from annotations.segments import SECOND
from annotations.taxonomy.lookup import Taxonomy
from indexer.cases import dates, deletion, details
from indexer.jobs.pages import with_permissions
from indexer.library.filter_forms import case_choices
from indexer.library.index import table_of
from indexer.library.label_table import LabelTable
from indexer.library.ribbons import ribbon
from indexer.models import Job, Prelabel, Video
from indexer.prelabelling.versions import active_model
from indexer.privacy.summary import panel_context

SHOWN_JOBS = 5


def cases(request: SignedInRequest, pk: int) -> HttpResponse:
    project = visible_project(request, pk)
    labels = LabelTable(Taxonomy(project))
    found = _named(project, request.GET.get("q", "").strip().replace("\0", ""))
    if (status := request.GET.get("status")) in Status.values:
        found = found.filter(status=status)
    found = found.annotate(
        has_video=Exists(Video.objects.filter(part__case=OuterRef("pk"))),
        unfamiliar=Exists(Prelabel.objects.filter(revision=OuterRef("current_revision"), unfamiliar=True)),
    )
    page = paginate(request, found.select_related("assignee").prefetch_related("parts", "editing_times"))
    table = table_of(page, labels)
    context = {
        "page": page,
        "rows": [
            (case, ribbon(table, table.row(case.pk), 0), sum(time.seconds for time in case.editing_times.all()))
            for case in page
        ],
        "legend": labels.legend(0),
        "statuses": Status.choices,
        "model": active_model(project),
        "effort": _effort(project.cases.filter(status__in=[Status.SUBMITTED, Status.APPROVED])),
        "jobs": with_permissions(request, project.jobs.filter(state__in=Job.UNFINISHED).order_by("pk")[:SHOWN_JOBS]),
    }
    return project_page(request, project, "cases/cases.html", **context)


def _named(project: Project, text: str) -> QuerySet[Case]:
    """An admin finds a case with a private name by that name too, and anyone by its number."""
    by_name = Q(name__icontains=text)
    if not viewer.sees_file_names(project.pk):
        by_name &= Q(private_name=False)
    numbered = project.cases.alias(number=Concat(Value("Case #"), Cast("pk", CharField())))
    return numbered.filter(by_name | Q(private_name=True, number__icontains=text))


def _effort(finished: QuerySet[Case]) -> float | None:
    """Minutes of editing for each hour of video, over the finished cases that were edited here."""
    times = EditingTime.objects.filter(case__in=finished)
    seconds = times.aggregate(total=Sum("seconds"))["total"]
    video_us = Part.objects.filter(case__in=times.values("case")).aggregate(total=Sum("duration_us"))["total"]
    return 60 * seconds * SECOND / float(video_us) if video_us else None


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
