"""A project's models: training, scoring, choosing and moving them, and what to label next."""

from tempfile import TemporaryFile
from typing import Any

from django.conf import settings
from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from msgspec.structs import replace
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import ScopedView
from annotations.models import Role
from annotations.taxonomy.lookup import Taxonomy
from indexer.jobs.api import JobSerializer, accepted
from indexer.jobs.queue import enqueue
from indexer.jobs.shown import with_stand_ins
from indexer.models import ModelVersion, Prelabel, TrainingPlan
from indexer.prelabelling import new_labels, versions
from indexer.training import held_out, model_files, retraining
from indexer.training.jobs import (
    EVALUATE,
    EVALUATE_FORECASTS,
    TRAIN,
    ForecastEvaluationOptions,
    LearningOptions,
    TrainingOptions,
)
from inference.classifiers.presets import PRESETS

MAX_ADVICE = 100


class ModelVersionSerializer(serializers.ModelSerializer[ModelVersion]):
    scores = serializers.SerializerMethodField(help_text="On held-out cases. Empty if there was only one case.")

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

    def get_scores(self, version: ModelVersion) -> dict[str, Any]:
        return dict(with_stand_ins(version.scores, version.project))


class ModelList(ScopedView, generics.ListAPIView[ModelVersion]):
    """A project's models, newest first."""

    queryset = ModelVersion.objects.none()
    serializer_class = ModelVersionSerializer

    def get_queryset(self) -> Any:
        return self.project().model_versions.defer("report", "video_hashes")


class ActivationOptionsSerializer(serializers.Serializer[Any]):
    replaces = serializers.IntegerField(
        min_value=0,
        required=False,
        help_text="The number of the model that you saw active, or 0 for none. If another is by now, the reply is 409.",
    )


class ModelActivate(ScopedView):
    model = ModelVersion

    @extend_schema(request=ActivationOptionsSerializer, responses=ModelVersionSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Makes this the model that pre-labels, with its forecasters and any `new_labels`. For admins."""
        version = self.get_object()
        version.project.require(self.user, Role.ADMIN)
        versions.activate(version, self.user, **self.valid(ActivationOptionsSerializer))
        return Response(ModelVersionSerializer(version).data)


class ModelReportSerializer(ModelVersionSerializer):
    new_labels = serializers.SerializerMethodField(help_text="What making it active would add to the project.")
    new_event_types = serializers.SerializerMethodField(help_text="The same for event types.")
    events = serializers.SerializerMethodField(help_text="The held-out scores of each event type that it detects.")

    class Meta(ModelVersionSerializer.Meta):
        fields = [*ModelVersionSerializer.Meta.fields, "training_revisions", "report", "new_labels"]
        fields += ["new_event_types", "events"]

    def get_new_labels(self, version: ModelVersion) -> list[str]:
        return new_labels.additions(version, Taxonomy(version.project)).labels

    def get_new_event_types(self, version: ModelVersion) -> list[str]:
        return new_labels.additions(version, Taxonomy(version.project)).event_types

    def get_events(self, version: ModelVersion) -> list[dict[str, Any]]:
        return new_labels.named_event_scores(version, Taxonomy(version.project))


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
        model_files.write(version, file)
        file.seek(0)
        return FileResponse(file, as_attachment=True, filename=f"scopeline-model-{version.number}.zip")


class ModelUploadSerializer(serializers.Serializer[Any]):
    file = serializers.FileField()
    ask = serializers.BooleanField(default=False, help_text="Leave the model inactive if it would add labels.")


class ImportModel(ScopedView):
    parser_classes = [MultiPartParser]
    max_request_bytes = model_files.MAX_MODEL_BYTES

    @extend_schema(request=ModelUploadSerializer, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Adds a model from a file. It becomes active by the same rule as a newly trained one. For admins."""
        return accepted(model_files.receive(self.project(Role.ADMIN), self.user, **self.valid(ModelUploadSerializer)))


class EvaluationOptionsSerializer(serializers.Serializer[Any]):
    encoder = serializers.RegexField(r"^[\w.-]+(/[\w.-]+)?\Z", max_length=200, required=False, help_text="A timm name.")
    preset = serializers.ChoiceField(list(PRESETS), required=False)
    fine_tune = serializers.BooleanField(required=False, help_text="The default preset does so for short labels.")
    seed = serializers.IntegerField(min_value=0, max_value=2**31, required=False)


class ForecastEvaluationSerializer(EvaluationOptionsSerializer):
    as_it_looked = serializers.BooleanField(
        default=True, help_text="Also score forecasts from the video so far, which trains STALNet for each fold."
    )


class TrainingOptionsSerializer(EvaluationOptionsSerializer):
    exclude = serializers.ListField(child=serializers.CharField(), required=False, help_text="Names of cases.")
    activate = serializers.BooleanField(required=False, help_text="Use the new model, whatever its scores.")
    as_before = serializers.BooleanField(
        required=False, help_text="Keep the exclusions, horizons, preset, fine-tuning and seed that are in use."
    )


class Train(ScopedView):
    @extend_schema(request=TrainingOptionsSerializer, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Trains a model on the imported and approved timelines. For admins."""
        project, given = self.project(), self.valid(TrainingOptionsSerializer)
        defaults = retraining.kept_options(project) if given.pop("as_before", False) else TrainingOptions()
        return accepted(enqueue(TRAIN, project, replace(defaults, **given), user=self.user))


class Evaluate(ScopedView):
    @extend_schema(request=EvaluationOptionsSerializer, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Scores the method on whole held-out cases. For admins."""
        project, options = self.project(), LearningOptions(**self.valid(EvaluationOptionsSerializer))
        return accepted(enqueue(EVALUATE, project, options, user=self.user))


class EvaluateForecasts(ScopedView):
    @extend_schema(request=ForecastEvaluationSerializer, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Scores the compact agents on whole held-out cases. For admins."""
        project, options = self.project(), ForecastEvaluationOptions(**self.valid(ForecastEvaluationSerializer))
        return accepted(enqueue(EVALUATE_FORECASTS, project, options, user=self.user))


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


class TrainingPlanDetail(ScopedView, generics.RetrieveUpdateAPIView[TrainingPlan]):
    """When the project retrains by itself, and which cases it keeps for comparing models. For admins."""

    serializer_class = PlanSerializer

    def get_object(self) -> TrainingPlan:
        return retraining.plan_of(self.project(Role.ADMIN))

    def perform_update(self, serializer: Any) -> None:
        retraining.change_plan(serializer.instance, **serializer.validated_data)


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


class TrainingAdvice(ScopedView):
    @extend_schema(responses=TrainingAdviceSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """The cases most worth labelling next, and imported labels that a held-out model strongly disputes."""
        project = self.project()
        advice = {
            "label_next": retraining.label_next(project)[:MAX_ADVICE],
            "disputes": held_out.disputes(project, Taxonomy(project))[:MAX_ADVICE],
        }
        return Response(TrainingAdviceSerializer(advice).data)
