from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import ScopedView
from annotations.models import Role
from indexer.api.jobs import JobSerializer, accepted
from indexer.jobs.queue import enqueue
from indexer.learning import planning, versions
from indexer.models import Job, ModelVersion
from inference.paper.settings import PRESETS


class ModelVersionSerializer(serializers.ModelSerializer[ModelVersion]):
    class Meta:
        model = ModelVersion
        fields = [
            "id",
            "project",
            "number",
            "active",
            "encoder",
            "preset",
            "fine_tuned",
            "imported",
            "synthetic",
            "scores",
            "comparison",
            "verdict",
            "created_at",
        ]


class ModelList(ScopedView, generics.ListAPIView[ModelVersion]):
    """A project's models, newest first."""

    queryset = ModelVersion.objects.none()
    serializer_class = ModelVersionSerializer

    def get_queryset(self) -> Any:
        return self.project().model_versions.defer("report", "video_hashes")


class ActivationOptions(serializers.Serializer[Any]):
    replaces = serializers.IntegerField(
        min_value=0,
        required=False,
        help_text="The number of the model that you saw active, or 0 for none. If another is by now, the reply is 409.",
    )


class ModelActivate(ScopedView):
    model = ModelVersion

    @extend_schema(request=ActivationOptions, responses=ModelVersionSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Makes this the model that pre-labels, with its forecasters and any `new_labels`. For admins."""
        version = self.get_object()
        version.project.require(self.user, Role.ADMIN)
        versions.activate(version, self.user, **self.valid(ActivationOptions))
        return Response(ModelVersionSerializer(version).data)


class EvaluationOptions(serializers.Serializer[Any]):
    encoder = serializers.RegexField(r"^[\w.-]+(/[\w.-]+)?\Z", max_length=200, required=False, help_text="A timm name.")
    preset = serializers.ChoiceField(list(PRESETS), required=False)
    fine_tune = serializers.BooleanField(required=False, help_text="Training does so by itself on a GPU.")
    seed = serializers.IntegerField(min_value=0, max_value=2**31, required=False)


class TrainingOptions(EvaluationOptions):
    exclude = serializers.ListField(child=serializers.CharField(), required=False, help_text="Names of cases.")
    activate = serializers.BooleanField(required=False, help_text="Use the new model, whatever its scores.")
    as_before = serializers.BooleanField(
        required=False, help_text="Keep the exclusions, horizons, preset, fine-tuning and seed that are in use."
    )


class Train(ScopedView):
    @extend_schema(request=TrainingOptions, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Trains a model on the imported and approved timelines. For admins."""
        project, options = self.project(), self.valid(TrainingOptions)
        if options.pop("as_before", False):
            return accepted(planning.retrain(project, self.user, **options))
        return accepted(enqueue(Job.Kind.TRAIN, project, user=self.user, **options))


class Evaluate(ScopedView):
    @extend_schema(request=EvaluationOptions, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Scores the method on whole held-out cases. For admins."""
        return accepted(enqueue(Job.Kind.EVALUATE, self.project(), user=self.user, **self.valid(EvaluationOptions)))


class PrelabelCase(ScopedView):
    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Pre-labels a case. Where a person has worked, the result goes into the history and replaces nothing."""
        case = self.case()
        versions.require_model(case.project)
        return accepted(enqueue(Job.Kind.PRELABEL, case.project, case=case, user=self.user))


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
