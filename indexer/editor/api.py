from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from msgspec import to_builtins
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations import timelines
from annotations.api.base import ScopedView, StructList
from annotations.api.revisions import ContentSerializer
from annotations.segments import Span
from annotations.taxonomy.lookup import Taxonomy
from indexer.editor.advice import advise
from indexer.editor.answers import Answer
from indexer.editor.guidance import Guide, suggestions
from indexer.editor.usual_order import usual_order
from indexer.editor.workspace import workspace


class RoundSerializer(ContentSerializer):
    glances = StructList(Answer, default=list, help_text="Those of the last reply.")
    answers = StructList(
        Answer,
        default=list,
        help_text="The label of each still that a person has just seen, and the level down to which it is right.",
    )
    screen = serializers.ChoiceField(["tour", "grid"], default=None, help_text="By default, the one that helps most.")
    level = serializers.IntegerField(min_value=0, default=0, help_text="The level to tour; 0 is the top.")
    fix = StructList(Span, default=list, help_text="Relabel only what looks like these stretches, and ask nothing.")
    relabel = serializers.BooleanField(default=True, help_text="If false, only the answers change the timeline.")


class Guidance(ScopedView):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, pk: int) -> Response:
        """The current revision's `confidence`, its `finish` line, and the `strip` or `page` to check next."""
        case = self.case()
        content = timelines.read(case.current_revision, case.layout(), Taxonomy(case.project))
        return Response(to_builtins(advise(Guide(case, timelines.Content(content.segments, content.touched)))))

    @extend_schema(request=RoundSerializer, responses=OpenApiTypes.OBJECT)
    def post(self, request: Request, pk: int) -> Response:
        """Takes a person's answers, and relabels what no person has touched. Stores nothing.

        The reply is that of GET, with the new `segments`, `touched` and `glances`.
        """
        case, sent = self.case(), self.valid(RoundSerializer)
        guide = Guide(case, timelines.Content(sent["segments"], sent["touched"]), sent["glances"], sent["answers"])
        if sent["fix"]:
            guide.spread(sent["fix"])
        elif sent["relabel"]:
            guide.relabel()
        advice = advise(guide, sent["screen"], sent["level"], ask=not sent["fix"])
        timeline = {"segments": guide.content.segments, "touched": guide.content.touched, "glances": guide.glances}
        return Response(to_builtins(advice) | to_builtins(timeline))


class UsualOrder(ScopedView):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, pk: int) -> Response:
        """What usually follows each label in the project's trusted timelines, and the usual phases and their order."""
        return Response(to_builtins(usual_order(self.case())))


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
        guesses = suggestions(self.case(), **self.valid(StretchSerializer, request.query_params))
        return Response([{"label": label, "probability": probability} for label, probability in guesses])


class Workspace(ScopedView):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, pk: int) -> Response:
        """The case, its labels, parts, current revision, review and running jobs, as the editor loads them."""
        return Response(workspace(self.case(), self.user))
