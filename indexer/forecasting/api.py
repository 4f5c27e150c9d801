from typing import Any

import msgspec
from django.http import FileResponse, HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import ScopedView
from indexer.forecasting import choosing, generated_frames
from indexer.forecasting.jobs import FORECAST, TRAIN_VLM, PictureTrainingOptions
from indexer.forecasting.outlook import forecast_at
from indexer.forecasting.precedents import similar_clips
from indexer.forecasting.whole_case import whole_case
from indexer.jobs.api import JobSerializer, accepted
from indexer.jobs.queue import enqueue
from indexer.jobs.shown import with_stand_ins
from indexer.media.api import MediaView
from indexer.media.serving import send_file
from indexer.models import Forecaster, Job


class ForecastTimeSerializer(serializers.Serializer[Any]):
    at_us = serializers.IntegerField(min_value=0, help_text="In case time.")


class StretchSerializer(serializers.Serializer[Any]):
    start = serializers.IntegerField(min_value=0, max_value=10**9, default=0, help_text="A second of case time.")
    length = serializers.IntegerField(min_value=1, required=False, help_text="In seconds. The default is all the rest.")


class CaseForecasts(ScopedView):
    @extend_schema(parameters=[StretchSerializer], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, pk: int) -> HttpResponse:
        """Forecasts for each second of the current revision, and all its surprises. For teaching and review only."""
        found = whole_case(self.case(), **self.valid(StretchSerializer, request.query_params))
        return HttpResponse(msgspec.json.encode(found), content_type="application/json")


class CaseForecast(ScopedView):
    @extend_schema(parameters=[ForecastTimeSerializer], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, pk: int) -> Response:
        """The likely labels at each horizon after a moment. For teaching and review only."""
        found = forecast_at(self.case(), self.valid(ForecastTimeSerializer, request.query_params)["at_us"])
        return Response(msgspec.to_builtins(found))


class SimilarClipList(ScopedView):
    @extend_schema(parameters=[ForecastTimeSerializer], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, pk: int) -> Response:
        """Clips of other imported or approved cases, in which the predicted step followed a similar moment."""
        found = similar_clips(self.case(), self.valid(ForecastTimeSerializer, request.query_params)["at_us"])
        return Response(msgspec.to_builtins(found))


class Preview(ScopedView):
    @extend_schema(request=ForecastTimeSerializer, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Runs the closed loop from a moment. The job's result lists the generated frames as they come."""
        case = self.case()
        seconds = choosing.current_seconds(case)
        second = choosing.labelled_second(seconds, self.valid(ForecastTimeSerializer)["at_us"])
        options = generated_frames.run_options(
            seconds, second, choosing.watching_forecaster(case.project), previews=True
        )
        return accepted(enqueue(FORECAST, case.project, options, case=case, user=self.user))


class PreviewFrame(MediaView):
    model: Any = Job

    @extend_schema(responses={(200, "image/jpeg"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int, seconds: int) -> FileResponse:
        """A generated frame, marked as such. It is kept for a week."""
        return send_file(request._request, generated_frames.released_frame(self.get_object(), seconds), "image/jpeg")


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
