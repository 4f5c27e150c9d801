from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers

from annotations.api.base import ScopedView
from annotations.models import Role
from indexer.audit.filters import LogOptions, find
from indexer.models import LogEntry


class LogEntrySerializer(serializers.ModelSerializer[LogEntry]):
    user = serializers.CharField(source="user.username", allow_null=True, help_text="Null for the command line.")

    class Meta:
        model = LogEntry
        fields = ["created_at", "user", "kind", "text"]


@extend_schema(parameters=[LogOptions])
class ProjectLog(ScopedView, generics.ListAPIView[LogEntry]):
    """Who viewed, changed, approved, downloaded or deleted what, newest first. For admins."""

    queryset = LogEntry.objects.none()
    serializer_class = LogEntrySerializer

    def get_queryset(self) -> Any:
        return find(self.project(Role.ADMIN).pk, **self.valid(LogOptions, self.request.query_params))
