from typing import Any

from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import ScopedView
from annotations.errors import Refusal
from annotations.models import Role
from indexer.exports import archives
from indexer.exports.formats import FORMATS
from indexer.exports.jobs import DATASET, DatasetOptions
from indexer.jobs.api import JobSerializer, accepted
from indexer.jobs.queue import enqueue
from indexer.library.filters import MAX_ID
from indexer.media.serving import send_attachment
from indexer.models import Job


class DatasetSerializer(serializers.Serializer[Any]):
    format = serializers.ChoiceField(list(FORMATS))
    frame_rate = serializers.FloatField(allow_null=True, default=None, help_text="In place of each video's own.")
    case = serializers.IntegerField(min_value=1, max_value=MAX_ID, required=False, help_text="For a video.")
    approved_only = serializers.BooleanField(default=False)

    def to_internal_value(self, data: Any) -> Any:
        is_left_empty = isinstance(data, dict) and data.get("frame_rate") == ""
        return super().to_internal_value({**data, "frame_rate": None} if is_left_empty else data)


class Datasets(ScopedView):
    @extend_schema(request=DatasetSerializer, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Makes a zip of per-frame labels, microclips or features, or one case's de-identified video. For admins."""
        project, options = self.project(Role.ADMIN), self.valid(DatasetSerializer)
        case, kind = project.cases.filter(pk=(case_id := options.pop("case", None))).first(), FORMATS[options["format"]]
        if kind.holds_one_case and not case:
            raise Refusal("Choose one of this project's cases.")
        if case_id and not kind.holds_one_case:
            raise Refusal("This format is made from the whole project, so it takes no case.")
        return accepted(enqueue(DATASET, project, DatasetOptions(**options), case=case, user=self.user))


class DatasetFile(ScopedView):
    queryset = Job.objects.none()

    def get_queryset(self) -> Any:
        return Job.objects.visible_to(self.user).filter(kind=DATASET.name)

    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY, (200, "video/mp4"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int) -> FileResponse:
        """The file that a job made. For admins. Taking video is logged."""
        job = self.get_object()
        job.project.require(self.user, Role.ADMIN)
        file = archives.release(job, self.user)
        return send_attachment(file, file.name)
