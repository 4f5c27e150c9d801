from typing import Any

import msgspec
from django.http import FileResponse, HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import ScopedView
from indexer.forecasting import causal, choosing, generated_frames
from indexer.forecasting.jobs import FORECAST, TRAIN_VLM, PictureTrainingOptions
from indexer.forecasting.outlook import forecast_at
from indexer.forecasting.precedents import similar_clips
from indexer.forecasting.teaching import Lesson
from indexer.forecasting.whole_case import whole_case
from indexer.jobs.api import JobSerializer, accepted
from indexer.jobs.queue import enqueue
from indexer.jobs.shown import with_stand_ins
from indexer.library.label_table import LEVEL_KEYS
from indexer.media.api import MediaView
from indexer.media.serving import send_file
from indexer.models import Forecaster, Job


class ForecastTimeSerializer(serializers.Serializer[Any]):
    at_us = serializers.IntegerField(min_value=0, help_text="In case time.")


class StartSerializer(serializers.Serializer[Any]):
    as_it_looked = serializers.BooleanField(
        default=False, help_text="Start from the causal pre-label, even where a person has checked the labels."
    )


class OutlookSerializer(ForecastTimeSerializer, StartSerializer):
    pass


class QuestionSerializer(serializers.Serializer[Any]):
    level = serializers.ChoiceField(LEVEL_KEYS, default=LEVEL_KEYS[0])
    after = serializers.IntegerField(min_value=0, max_value=10**9, default=0, help_text="A second of case time.")


class StretchSerializer(StartSerializer):
    start = serializers.IntegerField(min_value=0, max_value=10**9, default=0, help_text="A second of case time.")
    length = serializers.IntegerField(min_value=1, required=False, help_text="In seconds. The default is all the rest.")


class CaseForecasts(ScopedView):
    @extend_schema(parameters=[StretchSerializer], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, pk: int) -> HttpResponse:
        """Forecasts for each second of the current revision, and all its surprises. For teaching and review only."""
        found = whole_case(self.case(), **self.valid(StretchSerializer, request.query_params))
        return HttpResponse(msgspec.json.encode(found), content_type="application/json")


class CaseForecast(ScopedView):
    @extend_schema(parameters=[OutlookSerializer], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, pk: int) -> Response:
        """What follows a moment, how soon, and how long is left. For teaching and review only."""
        case, asked = self.case(), self.valid(OutlookSerializer, request.query_params)
        return Response(msgspec.to_builtins(forecast_at(case, asked["at_us"], as_it_looked=asked["as_it_looked"])))


class NextQuestion(ScopedView):
    @extend_schema(parameters=[QuestionSerializer], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, pk: int) -> Response:
        """Teaching mode's next question on a level, with its answer. It is null after the last."""
        case, asked = self.case(), self.valid(QuestionSerializer, request.query_params)
        question = Lesson(case, LEVEL_KEYS.index(asked["level"])).after(asked["after"])
        return Response({"question": msgspec.to_builtins(question)})


class SimilarClipList(ScopedView):
    @extend_schema(parameters=[OutlookSerializer], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, pk: int) -> Response:
        """Clips of other imported or approved cases, in which the predicted step followed a similar moment."""
        found = similar_clips(self.case(), **self.valid(OutlookSerializer, request.query_params))
        return Response(msgspec.to_builtins(found))


class Preview(ScopedView):
    @extend_schema(request=OutlookSerializer, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Runs the closed loop from a moment. The job's result lists the generated frames as they come."""
        case, asked = self.case(), self.valid(OutlookSerializer)
        seconds = choosing.current_seconds(case, as_it_looked=asked["as_it_looked"])
        second = choosing.labelled_second(seconds, asked["at_us"])
        options = generated_frames.run_options(
            seconds, second, choosing.watching_forecaster(case.project), previews=True
        )
        return accepted(enqueue(FORECAST, case.project, options, case=case, user=self.user))


class CausalPrelabel(ScopedView):
    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Has the active model label each moment from the video up to then. No timeline changes."""
        return accepted(causal.request(self.case(), self.user))


class PreviewFrame(MediaView):
    model: Any = Job

    @extend_schema(responses={(200, "image/jpeg"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int, seconds: int) -> FileResponse:
        """A generated frame, marked as such. It is kept for a week."""
        job = self.get_object()
        file = generated_frames.released(job, generated_frames.frame_file(job, seconds))
        return send_file(request._request, file, "image/jpeg")


class PreviewChange(MediaView):
    model: Any = Job

    @extend_schema(responses={(200, "image/jpeg"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int, label: int) -> FileResponse:
        """A generated picture of a label that may come next, marked as such. It is kept for a week."""
        job = self.get_object()
        file = generated_frames.released(job, generated_frames.change_file(job, label))
        return send_file(request._request, file, "image/jpeg")


class ForecasterSerializer(serializers.ModelSerializer[Forecaster]):
    kind = serializers.CharField(help_text="labels, frames or vlm")
    scores = serializers.SerializerMethodField()

    class Meta:
        model = Forecaster
        fields = ["number", "kind", "base", "skill", "scores", "created_at"]

    def get_scores(self, forecaster: Forecaster) -> dict[str, Any]:
        return dict(with_stand_ins(forecaster.scores, forecaster.project))


class ForecasterList(ScopedView, generics.ListAPIView[Forecaster]):
    """The forecasters that a project uses. The first is the best on held-out cases, and the default."""

    queryset = Forecaster.objects.none()
    serializer_class = ForecasterSerializer

    def get_queryset(self) -> Any:
        return self.project().forecasters.ranked()


class TuningOptionsSerializer(serializers.Serializer[Any]):
    base = serializers.RegexField(
        r"^\w[\w.-]*/\w[\w.-]*\Z",
        max_length=200,
        required=False,
        allow_blank=True,
        help_text="A model's name on the Hugging Face hub, which is downloaded unless it is cached.",
    )
    updates = serializers.IntegerField(min_value=1, max_value=10**6, required=False)
    moments = serializers.IntegerField(min_value=1, max_value=10**4, required=False, help_text="To score on.")
    seed = serializers.IntegerField(min_value=0, max_value=2**31, required=False)
    perceptual = serializers.BooleanField(
        required=False, help_text="Also score a generator by LPIPS, FID and KID, which downloads two networks."
    )


class Tune(ScopedView):
    kind = TRAIN_VLM

    @extend_schema(request=TuningOptionsSerializer, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Trains the VLM agents or the generator on the cases of the forecasters in use. For admins."""
        project, options = self.project(), PictureTrainingOptions(**self.valid(TuningOptionsSerializer))
        return accepted(enqueue(self.kind, project, options, user=self.user))
