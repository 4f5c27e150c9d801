"""A project's connection to Label Studio. All of it is for admins."""

from typing import Any

from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import ScopedView
from annotations.models import Role
from indexer.jobs.api import JobSerializer, accepted
from indexer.jobs.kinds import JobKind
from indexer.jobs.queue import enqueue
from indexer.label_studio_sync import connecting
from indexer.label_studio_sync.jobs import PULL
from indexer.models import Connection


class ConnectionSerializer(serializers.ModelSerializer[Connection]):
    project_url = serializers.CharField(max_length=2000, help_text="The address of the project's page in Label Studio.")
    token = serializers.CharField(
        write_only=True, allow_blank=True, default="", max_length=4000, help_text="A personal or a legacy token."
    )

    class Meta:
        model = Connection
        fields = ["project_url", "token", "case_pattern", "event_controls", "title"]
        read_only_fields = ["title"]


class ConnectionView(ScopedView):
    serializer_class = ConnectionSerializer

    def connection(self) -> Connection:
        return generics.get_object_or_404(Connection, project=self.project(Role.ADMIN))


class ConnectionDetail(ConnectionView):
    def get(self, request: Request, pk: int) -> Response:
        """The connection, without its token."""
        return Response(ConnectionSerializer(self.connection()).data)

    def put(self, request: Request, pk: int) -> Response:
        """Connects, after trying the token. An empty token keeps the stored one, for the same server only."""
        connection = connecting.connect(self.project(Role.ADMIN), **self.valid(ConnectionSerializer))
        return Response(ConnectionSerializer(connection).data)

    def delete(self, request: Request, pk: int) -> Response:
        """Forgets the token and the ML backend's password. Cases stay."""
        self.connection().delete()
        return Response(status=status.HTTP_204_NO_CONTENT)


class Transfer(ConnectionView):
    kind: JobKind[Any, Any] = PULL

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Pulls what has changed in Label Studio, or pushes pre-labels and approved timelines to it."""
        return accepted(enqueue(self.kind, self.connection().project, self.kind.options(), user=self.user))


class BackendSerializer(serializers.Serializer[Any]):
    url = serializers.URLField()
    password = serializers.CharField(help_text="For Basic authentication, with any user name. Never shown again.")


class Backend(ConnectionView):
    @extend_schema(request=None, responses=BackendSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Switches the ML backend on, with a new password."""
        password = connecting.issue_backend_password(self.connection())
        url = request.build_absolute_uri(reverse("ml-backend").removesuffix("/health"))
        return Response({"url": url, "password": password})

    def delete(self, request: Request, pk: int) -> Response:
        """Switches the ML backend off."""
        Connection.objects.filter(pk=self.connection().pk).update(backend_digest="")
        return Response(status=status.HTTP_204_NO_CONTENT)
