"""Looking after a project's models: their reports and files, the retraining plan, and what to label next."""

from tempfile import TemporaryFile
from typing import Any

from django.conf import settings
from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import ScopedView
from annotations.models import Role
from annotations.taxonomy.catalogue import Taxonomy
from indexer.api.jobs import JobSerializer, accepted
from indexer.api.learning import ModelVersionSerializer
from indexer.learning import archive, held_out, new_labels, planning, versions
from indexer.models import ModelVersion, Prelabel, TrainingPlan

MAX_ADVICE = 100


class ModelReportSerializer(ModelVersionSerializer):
    new_labels = serializers.SerializerMethodField(help_text="What making it active would add to the project.")

    class Meta(ModelVersionSerializer.Meta):
        fields = [*ModelVersionSerializer.Meta.fields, "training_revisions", "report", "new_labels"]

    def get_new_labels(self, version: ModelVersion) -> list[str]:
        return new_labels.additions(version, Taxonomy(version.project)).labels


class ModelDetail(ScopedView, generics.RetrieveDestroyAPIView[ModelVersion]):
    """A model with what it learned from, and its held-out results. Admins may delete an inactive one."""

    model = ModelVersion
    serializer_class = ModelReportSerializer

    def perform_destroy(self, instance: ModelVersion) -> None:
        instance.project.require(self.user, Role.ADMIN)
        versions.delete(instance)


class ModelFile(ScopedView):
    model = ModelVersion

    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int) -> FileResponse:
        """The model as one file, without the names of cases. For admins."""
        version = self.get_object()
        version.project.require(self.user, Role.ADMIN)
        file = TemporaryFile(dir=settings.HOME.scratch)  # noqa: SIM115 (the response closes it)
        archive.write(version, file)
        file.seek(0)
        return FileResponse(file, as_attachment=True, filename=f"scopeline-model-{version.number}.zip")


class ModelUploadSerializer(serializers.Serializer[Any]):
    file = serializers.FileField()
    ask = serializers.BooleanField(default=False, help_text="Leave the model inactive if it would add labels.")


class ImportModel(ScopedView):
    parser_classes = [MultiPartParser]
    max_request_bytes = archive.MAX_MODEL_BYTES

    @extend_schema(request=ModelUploadSerializer, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Adds a model from a file. It becomes active by the same rule as a newly trained one. For admins."""
        return accepted(archive.receive(self.project(Role.ADMIN), self.user, **self.valid(ModelUploadSerializer)))


class PlanSerializer(serializers.ModelSerializer[TrainingPlan]):
    were_reserved = serializers.ListField(
        child=serializers.IntegerField(),
        write_only=True,
        required=False,
        help_text="`reserved_cases` as you last saw it. Others' changes since then are kept.",
    )

    class Meta:
        model = TrainingPlan
        fields = ["retrain_every", "reserved_cases", "were_reserved"]


class Plan(ScopedView, generics.RetrieveUpdateAPIView[TrainingPlan]):
    """When the project retrains by itself, and which cases it keeps for comparing models. For admins."""

    serializer_class = PlanSerializer

    def get_object(self) -> TrainingPlan:
        return planning.plan_of(self.project(Role.ADMIN))

    def perform_update(self, serializer: Any) -> None:
        planning.change_plan(serializer.instance, **serializer.validated_data)


class UnsureCaseSerializer(serializers.ModelSerializer[Prelabel]):
    case = serializers.IntegerField(source="revision.timeline.case_id")

    class Meta:
        model = Prelabel
        fields = ["case", "confidence", "unfamiliar"]


class DisputeSerializer(serializers.Serializer[held_out.Dispute]):
    case = serializers.IntegerField(source="case.pk")
    part = serializers.IntegerField(source="stretch.part")
    start_us = serializers.IntegerField(source="stretch.start_us")
    end_us = serializers.IntegerField(source="stretch.end_us")
    imported_label = serializers.IntegerField(source="stretch.truth")
    predicted_label = serializers.IntegerField(source="stretch.label")
    confidence = serializers.FloatField(source="stretch.confidence")


class TrainingAdviceSerializer(serializers.Serializer[Any]):
    label_next = UnsureCaseSerializer(many=True)
    disputes = DisputeSerializer(many=True)


class Advice(ScopedView):
    @extend_schema(responses=TrainingAdviceSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """The cases most worth labelling next, and imported labels that a held-out model strongly disputes."""
        project = self.project()
        advice = {
            "label_next": planning.label_next(project)[:MAX_ADVICE],
            "disputes": held_out.disputes(project, Taxonomy(project))[:MAX_ADVICE],
        }
        return Response(TrainingAdviceSerializer(advice).data)
