from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import ScopedView
from annotations.api.taxonomy import NAME
from annotations.models import Role
from indexer.labels.deletion import delete_labels
from indexer.labels.examples import set_example
from indexer.library.filters import StretchOptions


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


class NewExampleSerializer(StretchOptions):
    path = serializers.CharField(help_text=NAME)


class SetExample(ScopedView):
    @extend_schema(request=NewExampleSerializer, responses={204: None})
    def put(self, request: Request, pk: int) -> Response:
        """Makes a stretch of this case the example of a label, in place of any that it had. For admins."""
        case = self.case()
        case.project.require(self.user, Role.ADMIN)
        data = self.valid(NewExampleSerializer)
        set_example(case, data["path"], data["start"], data["end"])
        return self.noted(Response(status=status.HTTP_204_NO_CONTENT), data["path"])
