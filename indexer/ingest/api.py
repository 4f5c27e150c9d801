"""Imports, the folders that they may read, and changes to a case's parts."""

from typing import Any

import msgspec
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import ScopedView
from annotations.api.cases import PartSerializer
from annotations.models import Part
from indexer.ingest import folders, importing, parts, replacing
from indexer.ingest.choices import Choices
from indexer.ingest.discovery import MAX_FILES
from indexer.ingest.jobs import ImportOptions
from indexer.ingest.shown_choices import with_true_names
from indexer.jobs.api import JobSerializer, accepted
from indexer.models import AllowedFolder, ReplacedVideo


@extend_schema_field(msgspec.json.schema_components([Choices])[1]["Choices"])
class ChoicesField(serializers.JSONField):
    def to_internal_value(self, data: Any) -> Any:
        return Choices.load(data)


class ImportSerializer(serializers.Serializer[Any]):
    uploads = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=2**62), default=list, max_length=MAX_FILES
    )
    paths = serializers.ListField(
        child=serializers.CharField(max_length=4000), default=list, help_text="Files or folders on the server."
    )
    withheld = serializers.ListField(
        child=serializers.CharField(max_length=4000, trim_whitespace=False),
        default=list,
        help_text="Names of files that were chosen but not sent. The report says why.",
    )
    choices = ChoicesField(required=False, help_text="docs/importing.md describes them.")
    preview = serializers.BooleanField(
        allow_null=True, default=None, help_text="By default, all but the uploaded videos of one named case."
    )


class Imports(ScopedView):
    @extend_schema(request=ImportSerializer, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Adds cases from uploads or allowed folders, or previews that. New video is then pre-labelled."""
        project, data = self.project(), self.valid(ImportSerializer)
        dry_run = data.pop("preview")
        if "choices" in data:
            data["choices"] = with_true_names(data["choices"], project)
        return accepted(importing.request(project, self.user, ImportOptions(**data), dry_run=dry_run))


class FolderSerializer(serializers.ModelSerializer[AllowedFolder]):
    class Meta:
        model = AllowedFolder
        fields = ["id", "path"]


class FolderList(ScopedView, generics.ListAPIView[AllowedFolder]):
    """The folders on the server from which the project may register files in place."""

    queryset = AllowedFolder.objects.none()
    serializer_class = FolderSerializer

    def get_queryset(self) -> Any:
        return self.project().allowed_folders.all()

    @extend_schema(responses={201: FolderSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Allows a folder. For site admins."""
        project = self.project()
        folders.require_site_admin(self.user)
        folder = folders.allow(project, self.valid(FolderSerializer)["path"])
        return Response(FolderSerializer(folder).data, status.HTTP_201_CREATED)


class FolderDetail(ScopedView, generics.DestroyAPIView[AllowedFolder]):
    """Stops allowing a folder. Videos that were registered from it stay. For site admins."""

    model = AllowedFolder
    serializer_class = FolderSerializer

    def perform_destroy(self, instance: AllowedFolder) -> None:
        folders.require_site_admin(self.user)
        instance.delete()


class OrderSerializer(serializers.Serializer[Any]):
    parts = serializers.ListField(child=serializers.IntegerField(), help_text="The ids of all the case's parts.")


class PartOrder(ScopedView):
    pagination_class = None

    @extend_schema(request=OrderSerializer, responses=PartSerializer(many=True))
    def put(self, request: Request, pk: int) -> Response:
        """Sets the order in which a case's parts play. Once people have labelled the case, for admins."""
        case = self.case()
        parts.reorder(case, self.user, self.valid(OrderSerializer)["parts"])
        return Response(PartSerializer(case.parts.all(), many=True).data)


class PartDetail(ScopedView, generics.DestroyAPIView[Part]):
    """Removes a part, with its labels and comments. Once people have labelled the case, for admins."""

    model = Part
    serializer_class = PartSerializer

    def perform_destroy(self, instance: Part) -> None:
        parts.remove(instance, self.user)


class ReplacedVideoDetail(ScopedView):
    model = ReplacedVideo

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Deletes a video that a part had before. Once people have labelled the case, for admins."""
        replacing.discard(self.get_object(), self.user)
        return Response(status=status.HTTP_204_NO_CONTENT)


class PutBack(ScopedView):
    model = ReplacedVideo

    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, pk: int) -> Response:
        """Gives a part a video that it had before. Once people have labelled the case, for admins."""
        replacing.put_back(self.get_object(), self.user)
        return Response(status=status.HTTP_204_NO_CONTENT)
