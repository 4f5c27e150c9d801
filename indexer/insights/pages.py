from django.http import HttpResponse

from annotations import review, viewer
from annotations.errors import Refusal
from annotations.pages.base import SignedInRequest, project_page, visible_case, visible_project
from indexer.insights import workload
from indexer.insights.annotation_charts import AnnotationCharts
from indexer.insights.dashboard import CHARTS, Dashboard
from indexer.insights.learning import LearningCurves
from indexer.insights.options import (
    DashboardOptions,
    LevelOptions,
    SideBySideOptions,
    StatisticsOptions,
    SurgeonOptions,
)
from indexer.insights.report import Report
from indexer.insights.side_by_side import SideBySide, comparable, shown_as
from indexer.library.filter_forms import case_choices, refused
from indexer.library.filters import CaseFilter, read

SUGGESTED_CASES = 200


def report(request: SignedInRequest, pk: int) -> HttpResponse:
    case, template = visible_case(request, pk), "insights/report.html"
    context = {"case": case, "forecasts": case.project.forecasters.exists(), **case_choices(case.project)}
    try:
        found = Report(case, **read(StatisticsOptions, request.GET))
    except Refusal as refusal:
        return refused(request, case.project, template, refusal, **context)
    may_edit_note = case.project.is_led_by(request.user)
    return project_page(request, case.project, template, report=found, may_edit_note=may_edit_note, **context)


def dashboard(request: SignedInRequest, pk: int) -> HttpResponse:
    project, template = visible_project(request, pk), "insights/dashboard.html"
    try:
        found = Dashboard(project, **read(DashboardOptions, request.GET))
    except Refusal as refusal:
        return refused(request, project, template, refusal, **case_choices(project))
    context = {
        "dashboard": found,
        "charts": {name: found.chart(name) for name in CHARTS},
        "legend": found.labels.legend(found.level),
        "level_name": found.labels.levels[found.level].lower(),
    }
    return project_page(request, project, template, **context, **case_choices(project))


def surgeon(request: SignedInRequest, pk: int) -> HttpResponse:
    """Unless the address names a surgeon, the viewer's own figures, or else the first that they may see."""
    project, template = visible_project(request, pk), "insights/surgeon.html"
    context = case_choices(project)
    asked = request.GET.get("surgeon") or viewer.own_surgeon(project.pk) or next(iter(context["surgeons"]), "")
    if not asked:
        return project_page(request, project, template, **context)
    context["surgeon"] = next((name for name in context["surgeons"] if name.lower() == asked.lower()), asked)
    query = request.GET.copy()
    query["surgeon"] = context["surgeon"]
    try:
        curves = LearningCurves(project, **read(SurgeonOptions, query))
    except Refusal as refusal:
        return refused(request, project, template, refusal, **context)
    return project_page(request, project, template, curves=curves, **context)


def progress(request: SignedInRequest, pk: int) -> HttpResponse:
    project, template = visible_project(request, pk), "insights/progress.html"
    try:
        charts = AnnotationCharts(project, CaseFilter(), **read(LevelOptions, request.GET))
    except Refusal as refusal:
        return refused(request, project, template, refusal)
    waiting = workload.waiting(project)
    context = {
        "charts": charts,
        "level_name": charts.labels.levels[charts.level].lower(),
        "waiting": waiting.count(),
        "oldest": waiting.first(),
        "unassigned": review.unassigned(request.user).filter(project=project).count(),
        "weeks": workload.weeks(project),
        "loads": [(load, charts.minutes_per_hour(load.person.pk)) for load in workload.loads(project)],
        # How fast a colleague works is not for everyone to see.
        "is_lead": project.is_led_by(request.user),
    }
    return project_page(request, project, template, **context)


def side_by_side(request: SignedInRequest, pk: int) -> HttpResponse:
    case, template = visible_case(request, pk), "insights/side_by_side.html"
    labelled = comparable(case.project)
    latest = labelled.exclude(pk=case.pk).order_by("-pk").only("project", "name", "private_name")[:SUGGESTED_CASES]
    context = {"case": case, "is_labelled": labelled.contains(case), "others": list(map(str, latest))}
    try:
        options = read(SideBySideOptions, request.GET)
        pair = "other" in options and SideBySide(case, shown_as(case.project, options["other"]), options["level"])
    except Refusal as refusal:
        return refused(request, case.project, template, refusal, **context)
    return project_page(request, case.project, template, pair=pair, **context)
