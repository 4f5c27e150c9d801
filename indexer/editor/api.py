from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from msgspec import json, to_builtins
from rest_framework import serializers, status
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from annotations import timelines
from annotations.api.base import ScopedView, StructList
from annotations.api.revisions import ContentSerializer
from annotations.reading_work import shown_revision
from annotations.segments import Span
from annotations.taxonomy.lookup import Taxonomy
from indexer.editor import glances
from indexer.editor.advice import advise
from indexer.editor.answers import Answer
from indexer.editor.guidance import Guide, suggestions
from indexer.editor.usual_order import usual_order
from indexer.editor.workspace import workspace


class RoundSerializer(ContentSerializer):
    answers = StructList(
        Answer,
        default=list,
        help_text="The label of each still that a person has just seen, and the level down to which it is right.",
    )
    screen = serializers.ChoiceField(["tour", "grid"], default=None, help_text="By default, the one that helps most.")
    level = serializers.IntegerField(min_value=0, default=0, help_text="The level to tour; 0 is the top.")
    fix = StructList(Span, default=list, help_text="Relabel only what looks like these stretches, and ask nothing.")
    relabel = serializers.BooleanField(default=True, help_text="If false, only the answers change the timeline.")


class QuickJSONRenderer(JSONRenderer):
    """A long case's reply has megabytes, which msgspec writes several times as fast."""

    def render(self, data: Any, accepted_media_type: Any = None, renderer_context: Any = None) -> bytes:
        return json.encode(data, enc_hook=str)


class Guidance(ScopedView):
    renderer_classes = [QuickJSONRenderer]

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, pk: int) -> Response:
        """The current revision's `confidence`, its `finish` line, and the `strip` or `page` to check next."""
        case = self.case()
        content = timelines.read(shown_revision(case, self.user), case.layout(), Taxonomy(case.project))
        return Response(to_builtins(advise(Guide(case, content, glances.of(case, self.user)))))

    @extend_schema(request=RoundSerializer, responses=OpenApiTypes.OBJECT)
    def post(self, request: Request, pk: int) -> Response:
        """Takes a person's answers, and relabels what no person has touched. Stores nothing.

        The reply is that of GET, with the new `segments` and `touched`. Save those as a revision, and post its
        `glances`, which are the answers about upper levels, to `glances/`.
        """
        case, sent = self.case(), self.valid(RoundSerializer)
        guide = Guide(
            case, timelines.Content(sent["segments"], sent["touched"]), glances.of(case, self.user), sent["answers"]
        )
        if sent["fix"]:
            guide.spread(sent["fix"])
        elif sent["relabel"]:
            guide.relabel()
        advice = advise(guide, sent["screen"], sent["level"], ask=not sent["fix"])
        timeline = {"segments": guide.content.segments, "touched": guide.content.touched, "glances": guide.glances}
        return Response(to_builtins(advice) | to_builtins(timeline))


class GlancesSerializer(serializers.Serializer[Any]):
    screen = serializers.CharField(max_length=64, help_text="Any name. It replaces your earlier answers of that name.")
    glances = StructList(Answer)
    replacements_seen = serializers.IntegerField(
        min_value=0, required=False, help_text="The review's `replacements` at the time. 409 if that has changed."
    )


class Glances(ScopedView):
    @extend_schema(request=GlancesSerializer, responses={204: None})
    def post(self, request: Request, pk: int) -> Response:
        """Keeps one screen's answers about upper levels, which then guide everyone. An empty list takes them back."""
        glances.keep(self.case(), self.user, **self.valid(GlancesSerializer))
        return Response(status=status.HTTP_204_NO_CONTENT)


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
