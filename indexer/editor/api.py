from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations import timelines
from annotations.api.base import ScopedView, StructList
from annotations.api.revisions import ContentSerializer
from annotations.segments import Segment
from indexer.editor.guidance import Guide
from indexer.editor.workspace import workspace


class MomentSerializer(serializers.Serializer[Any]):
    part = serializers.IntegerField()
    start_us = serializers.IntegerField()
    end_us = serializers.IntegerField()


class ConfidenceSerializer(serializers.Serializer[Any]):
    part = serializers.IntegerField()
    interval_us = serializers.IntegerField()
    values = serializers.ListField(child=serializers.IntegerField(), help_text="Per cent, one for each interval.")


class AdviceSerializer(serializers.Serializer[Any]):
    next = MomentSerializer(allow_null=True, help_text="The moment most worth checking.")
    confidence = ConfidenceSerializer(many=True)


class DecodedSerializer(AdviceSerializer):
    segments = StructList(Segment)


class Guidance(ScopedView):
    @extend_schema(responses=AdviceSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """How sure the model is of the current revision, and what to check next."""
        case = self.case()
        guide = Guide(case)
        assert case.current_revision  # a pre-labelled case has one
        content = timelines.read(case.current_revision, guide.layout, guide.taxonomy)
        return Response(AdviceSerializer(guide.advise(content, decode_again=False)).data)

    @extend_schema(request=ContentSerializer, responses=DecodedSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Decodes what no person has touched again, around what they have. Stores nothing."""
        guide = Guide(self.case())
        content = timelines.validated(timelines.Content(**self.valid(ContentSerializer)), guide.layout, guide.taxonomy)
        return Response(DecodedSerializer(guide.advise(content, decode_again=True)).data)


class StretchSerializer(serializers.Serializer[Any]):
    start_us = serializers.IntegerField(min_value=0, help_text="In case time.")
    end_us = serializers.IntegerField(min_value=0)


class SuggestionSerializer(serializers.Serializer[Any]):
    label = serializers.IntegerField()  # type: ignore[assignment]
    probability = serializers.FloatField()


class Suggestions(ScopedView):
    pagination_class = None

    @extend_schema(parameters=[StretchSerializer], responses=SuggestionSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The model's best guesses for a stretch."""
        guesses = Guide(self.case()).suggestions(**self.valid(StretchSerializer, request.query_params))
        return Response([{"label": label, "probability": probability} for label, probability in guesses])


class Workspace(ScopedView):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, pk: int) -> Response:
        """The case, its labels, parts, current revision, review and running jobs, as the editor loads them."""
        return Response(workspace(self.case(), self.user))
