from typing import Any

from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import ScopedView
from annotations.models import Role
from indexer.exports import archives
from indexer.exports.formats import FORMATS
from indexer.exports.jobs import DATASET, DatasetOptions
from indexer.jobs.api import JobSerializer, accepted
from indexer.jobs.queue import enqueue
from indexer.media.serving import send_attachment
from indexer.models import Job


class DatasetSerializer(serializers.Serializer[Any]):
    format = serializers.ChoiceField(list(FORMATS))
    frame_rate = serializers.FloatField(allow_null=True, default=None, help_text="In place of each video's own.")

    def to_internal_value(self, data: Any) -> Any:
        is_left_empty = isinstance(data, dict) and data.get("frame_rate") == ""
        return super().to_internal_value({**data, "frame_rate": None} if is_left_empty else data)


class Datasets(ScopedView):
    @extend_schema(request=DatasetSerializer, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Makes a zip of per-frame labels, or of microclips with their label table. For admins."""
        project = self.project(Role.ADMIN)
        return accepted(enqueue(DATASET, project, DatasetOptions(**self.valid(DatasetSerializer)), user=self.user))


class DatasetFile(ScopedView):
    queryset = Job.objects.none()

    def get_queryset(self) -> Any:
        return Job.objects.visible_to(self.user).filter(kind=DATASET.name)

    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int) -> FileResponse:
        """The zip that a job made. For admins. Taking microclips is logged."""
        job = self.get_object()
        job.project.require(self.user, Role.ADMIN)
        file = archives.release(job, self.user)
        return send_attachment(file, file.name)
