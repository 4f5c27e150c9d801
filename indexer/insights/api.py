import csv
import io
from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import ScopedView
from annotations.api.cases import attachment
from annotations.formats.spreadsheets import inert
from indexer.insights.annotation_charts import ANNOTATION_CHARTS, AnnotationCharts
from indexer.insights.dashboard import CHARTS, Dashboard
from indexer.insights.learning import LearningCurves
from indexer.insights.options import DashboardOptions, StatisticsOptions
from indexer.insights.report import Report, highlights
from indexer.library.serializers import CardSerializer
from indexer.sharing import downloads
from indexer.sharing.api import (
    CutOptions,
    DownloadSerializer,
    download_started,
)


class SpreadSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    unit = serializers.CharField(source="unit.name")
    value = serializers.FloatField(source="own")
    others = serializers.IntegerField(source="count", help_text="How many comparable cases have a value.")
    percentiles = serializers.ListField(child=serializers.FloatField(), help_text="Their 5th, 25th, 50th, 75th, 95th.")


class ReportLevelSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    times = SpreadSerializer(many=True)


class ReportSerializer(serializers.Serializer[Report]):
    reviewed = serializers.BooleanField(help_text="Its labels are finished, and a person has checked them all.")
    moments = CardSerializer(many=True)
    fluency = SpreadSerializer(many=True)
    events = SpreadSerializer(many=True, help_text="For each event type that the case has, or was checked for.")
    levels = ReportLevelSerializer(many=True)


class CaseReport(ScopedView):
    @extend_schema(parameters=[StatisticsOptions], responses=ReportSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """A case's figures, against those of the other cases that the parameters choose."""
        case = self.case()
        return Response(ReportSerializer(Report(case, **self.valid(StatisticsOptions, request.query_params))).data)


class ChartOptions(DashboardOptions):
    chart = serializers.ChoiceField(
        [*CHARTS, *ANNOTATION_CHARTS, "learning"], help_text="`learning` needs a `surgeon`."
    )


class ChartTable(ScopedView):
    @extend_schema(parameters=[ChartOptions], responses={(200, "text/csv"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int) -> HttpResponse:
        """The numbers behind a chart of Insights or Progress."""
        project, options = self.project(), self.valid(ChartOptions, request.query_params)
        name = options.pop("chart")
        if name in ANNOTATION_CHARTS:
            chart = AnnotationCharts(project, options["cases"], options["level"], options["unreviewed"]).chart(name)
        elif name == "learning":
            chart = LearningCurves(project, options["cases"], options["unreviewed"], options["level"]).table
        else:
            chart = Dashboard(project, **options).chart(name)
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([chart.header, *(map(_cell, row) for row in chart.rows)])
        # Without the byte-order mark, Excel garbles accents in surgeons' names.
        return attachment(text.getvalue().encode("utf-8-sig"), f"{name}.csv", "text/csv; charset=utf-8")


def _cell(value: object) -> object:
    if isinstance(value, float):
        return round(value, 6)
    return value if value is None or isinstance(value, int) else inert(str(value))


class CutHighlights(ScopedView):
    @extend_schema(request=CutOptions, responses={202: DownloadSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Starts a download of the key moments of a case's report."""
        case = self.case()
        return download_started(downloads.request(case.project, self.user, highlights(case), **self.valid(CutOptions)))
