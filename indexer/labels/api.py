from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import ScopedView
from annotations.models import Role
from indexer.labels.deletion import delete_labels


class LabelDeletionSerializer(serializers.Serializer[Any]):
    path = serializers.CharField(
        write_only=True, help_text="A label, or the start of several, with the levels joined with dots."
    )
    deleted = serializers.IntegerField(read_only=True, help_text="How many labels were deleted.")


class DeleteLabels(ScopedView):
    @extend_schema(request=LabelDeletionSerializer, responses=LabelDeletionSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Deletes labels that no revision, model, forecaster or former name refers to. For admins."""
        project, path = self.project(Role.ADMIN), self.valid(LabelDeletionSerializer)["path"]
        return self.noted(Response({"deleted": delete_labels(project, path)}), path)
