from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import ScopedView
from annotations.models import Role
from indexer.jobs.api import JobSerializer, accepted
from indexer.jobs.kinds import Options
from indexer.jobs.queue import enqueue
from indexer.prelabelling import versions
from indexer.prelabelling.jobs import PRELABEL


class PrelabelCase(ScopedView):
    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Pre-labels a case. Where a person has worked, the result goes into the history and replaces nothing."""
        case = self.case()
        versions.require_model(case.project)
        versions.require_prelabel_wanted(case)
        return accepted(enqueue(PRELABEL, case.project, Options(), case=case, user=self.user))


class PrelabelProject(ScopedView):
    pagination_class = None

    @extend_schema(request=None, responses={202: JobSerializer(many=True)})
    def post(self, request: Request, pk: int) -> Response:
        """Pre-labels, with the active model, every case that no person has touched, and reads the rest. For admins."""
        project = self.project(Role.ADMIN)
        versions.require_model(project)
        jobs = versions.queue_prelabels(project, project.cases.all(), self.user)
        versions.queue_reading(project, self.user)
        return Response(JobSerializer(jobs, many=True).data, status.HTTP_202_ACCEPTED)
