from typing import Any

from django.db.models import Prefetch
from django.http import HttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics, serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request

from annotations import exports
from annotations.api.base import PersonSerializer, ScopedView
from annotations.models import Case, Part, Project, Role, SourceExport

SOURCE_EXPORT_IDS = Prefetch("source_exports", SourceExport.objects.only("pk"))


class PartSerializer(serializers.ModelSerializer[Part]):
    name = serializers.CharField(source="__str__", help_text="Its file name for admins, and “Part 2” for others.")

    class Meta:
        model = Part
        fields = ["id", "name", "duration_us"]


class CaseSerializer(serializers.ModelSerializer[Case]):
    name = serializers.CharField(source="__str__")
    assignee = PersonSerializer(allow_null=True)
    parts = PartSerializer(many=True)

    class Meta:
        model = Case
        fields = ["id", "project", "name", "status", "assignee", "current_revision", "parts", "source_exports"]


class CaseDetail(ScopedView, generics.RetrieveAPIView[Case]):
    """A case with its parts in playing order."""

    model = Case
    serializer_class = CaseSerializer


class ExportOptions(serializers.Serializer[Any]):
    timeline = serializers.ChoiceField(exports.TIMELINES, default="current")
    details = serializers.BooleanField(
        default=False, help_text="For `csv` and `events`: adds each case's status, surgeon, date, tags and fields."
    )
    approved_only = serializers.BooleanField(default=False)


export_schema = extend_schema(
    parameters=[ExportOptions, OpenApiParameter("kind", str, "path", enum=list(exports.FORMATS))],
    responses={(200, "*/*"): OpenApiTypes.BINARY},
)


class ExportView(ScopedView):
    def asked(self) -> dict[str, Any]:
        return self.valid(ExportOptions, self.request.query_params)

    def download(self, name: str, project: Project, case_names: list[str], kind: str, **options: Any) -> HttpResponse:
        if kind not in exports.FORMATS:
            raise NotFound(f"The formats are {', '.join(exports.FORMATS)}.")
        if exports.unscreened(project, case_names, kind, approved_only=options["approved_only"]):
            name += " (not fully screened)"
        text = exports.export(project, case_names, kind, **options)
        response = attachment(text.encode(), name + exports.FORMATS[kind].suffix, exports.FORMATS[kind].content_type)
        return self.noted(response, "with case details" if options["details"] else "")


class CaseExport(ExportView):
    @export_schema
    def get(self, request: Request, pk: int, kind: str) -> HttpResponse:
        """A case's timeline as a file."""
        case = self.case()
        return self.download(str(case), case.project, [case.name], kind, **self.asked())


class ProjectExport(ExportView):
    @export_schema
    def get(self, request: Request, pk: int, kind: str) -> HttpResponse:
        """The timelines of all a project's cases as one file."""
        project = self.project()
        return self.download(project.name, project, [], kind, **self.asked())


class SourceExportDownload(ScopedView):
    model = SourceExport

    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int) -> HttpResponse:
        """A Label Studio export, byte for byte as it was ingested. It names the videos' files, so it is for admins."""
        export = self.get_object()
        export.project.require(self.user, Role.ADMIN)
        return attachment(bytes(export.content), export.name, "application/octet-stream")


def attachment(content: bytes, name: str, content_type: str) -> HttpResponse:
    response = HttpResponse(content, content_type=content_type)
    response["Content-Disposition"] = str(content_disposition_header(as_attachment=True, filename=name))
    return response
