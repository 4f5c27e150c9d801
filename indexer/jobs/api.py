from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import ScopedView
from indexer.jobs import queue
from indexer.jobs.shown import as_shown
from indexer.models import Job


class JobSerializer(serializers.ModelSerializer[Job]):
    url = serializers.CharField(source="get_absolute_url", help_text="The job's page.")
    sketch = serializers.JSONField(help_text="Segments for the first parts, while a pre-label works on the rest.")
    seconds_left = serializers.IntegerField(allow_null=True)

    class Meta:
        model = Job
        fields = [
            *("id", "url", "project", "case", "kind", "state", "progress", "seconds_left", "message", "result"),
            *("curves", "sketch", "cancel_requested", "created_at", "started_at", "finished_at"),
        ]

    def to_representation(self, instance: Job) -> dict[str, Any]:
        return super().to_representation(as_shown(instance))


def accepted(job: Job) -> Response:
    return Response(JobSerializer(job).data, status.HTTP_202_ACCEPTED)


class JobList(ScopedView, generics.ListAPIView[Job]):
    """A project's jobs, newest first."""

    queryset = Job.objects.none()
    serializer_class = JobSerializer

    def get_queryset(self) -> Any:
        return self.project().jobs.all()


class JobDetail(ScopedView, generics.RetrieveAPIView[Job]):
    """A job's progress and, once it has ended, its result or the cause of its failure."""

    model = Job
    serializer_class = JobSerializer


class JobCancel(ScopedView):
    model = Job

    @extend_schema(request=None, responses=JobSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Cancels a job. For admins, and for whoever started it."""
        job = self.get_object()
        queue.cancel(job, self.user)
        return Response(JobSerializer(job).data)
