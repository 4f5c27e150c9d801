"""A project's watched folder. It is for admins alone, because recorders name files and folders after patients."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import ScopedView
from annotations.models import Role
from indexer.models import WatchedFile, WatchedFolder
from indexer.watching import setting_up


class NotTakenSerializer(serializers.ModelSerializer[WatchedFile]):
    class Meta:
        model = WatchedFile
        fields = ["name", "reason"]


class WatchedFolderSerializer(serializers.ModelSerializer[WatchedFolder]):
    trouble = serializers.CharField(read_only=True, help_text="Why nothing is being taken, or empty.")
    not_taken = NotTakenSerializer(many=True, read_only=True, help_text=f"The latest {WatchedFolder.SHOWN}.")
    notes = serializers.ListField(child=serializers.CharField(), read_only=True, help_text="On the other files.")

    class Meta:
        model = WatchedFolder
        read_only_fields = ["heard_at", "files", "waiting"]
        fields = [
            *("path", "grouping", "gap_minutes", "quiet_seconds", "skip_present"),
            *(*read_only_fields, "trouble", "not_taken", "notes"),
        ]


class WatchedFolderDetail(ScopedView):
    serializer_class = WatchedFolderSerializer

    @extend_schema(responses={200: WatchedFolderSerializer, 204: None})
    def get(self, request: Request, pk: int) -> Response:
        """What its watcher has found, and the files that it could not take. 204 if no folder is watched."""
        folder = WatchedFolder.objects.filter(project=self.project(Role.ADMIN)).first()
        return Response(WatchedFolderSerializer(folder).data) if folder else Response(status=status.HTTP_204_NO_CONTENT)

    def patch(self, request: Request, pk: int) -> Response:
        """Starts watching, given `path` and `grouping`, or changes how. Files that were not taken are tried again."""
        project, serializer = self.project(Role.ADMIN), WatchedFolderSerializer(data=request.data, partial=True)
        serializer.is_valid(raise_exception=True)
        settings: dict[str, Any] = serializer.validated_data
        return Response(WatchedFolderSerializer(setting_up.watch(project, **settings)).data)

    def delete(self, request: Request, pk: int) -> Response:
        """Stops watching. The cases stay."""
        setting_up.stop(self.project(Role.ADMIN))
        return Response(status=status.HTTP_204_NO_CONTENT)
