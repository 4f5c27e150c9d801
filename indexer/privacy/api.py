"""Pictures for pages other than the editor's player, and the means to correct what they hide."""

from dataclasses import asdict
from typing import Any

import msgspec
from django.http import Http404, HttpResponse
from django.template.loader import render_to_string
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import ScopedView, StructList
from annotations.errors import Refusal
from annotations.models import Role
from annotations.segments import Span
from indexer.jobs.api import JobSerializer, accepted
from indexer.jobs.kinds import Options
from indexer.jobs.queue import enqueue
from indexer.library.filters import Seconds, StretchOptions
from indexer.media.api import MediaView
from indexer.media.playback import Playback
from indexer.models import Rectangle
from indexer.privacy import pictures, viewing
from indexer.privacy.jobs import SCREEN
from indexer.privacy.summary import summary
from indexer.privacy.visibility import Visibility, rectangles_of

MAX_RECTANGLES = 100


class PartThumbnails(MediaView):
    @extend_schema(responses={(200, "image/jpeg"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int) -> HttpResponse:
        """A part's thumbnails on one sheet, black where hidden or covered. The case's workspace gives its grid."""
        playback = Playback(self.get_object())
        if not playback.has_thumbnails:
            raise Http404("The thumbnails are not ready yet.")
        return HttpResponse(pictures.thumbnails(playback), "image/jpeg")


class Playlist(ScopedView):
    @extend_schema(parameters=[StretchOptions], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, pk: int) -> Response:
        """The pieces of video that make up a stretch, each with its covers or the reason why it must not be shown."""
        case, stretch = self.case(), self.valid(StretchOptions, request.query_params)
        return Response({"pieces": map(asdict, pictures.playlist(case, stretch["start"], stretch["end"]))})


class StillOptions(serializers.Serializer[Any]):
    t = Seconds(help_text="In seconds of case time.")
    large = serializers.BooleanField(default=False, help_text="Up to 720 pixels high, in place of 270.")


class Still(MediaView):
    @extend_schema(parameters=[StillOptions], responses={(200, "image/*"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int) -> HttpResponse:
        """A picture of one moment, with its text covered. If it is hidden or has no video, the picture says so."""
        case, options = self.case(), self.valid(StillOptions, request.query_params)
        found = pictures.still(
            case, options["t"], pictures.LARGE_STILL_SIZE if options["large"] else pictures.STILL_SIZE
        )
        if isinstance(found, str):
            return HttpResponse(render_to_string("privacy/blank.svg", {"reason": found}), "image/svg+xml")
        return HttpResponse(found, "image/jpeg")


class CaseScreening(ScopedView):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, pk: int) -> Response:
        """What is unscreened, what is hidden as out of body, and where text is covered, in case time."""
        return Response(msgspec.to_builtins(summary(Visibility(self.case()))))

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Screens what has not been screened yet, without waiting for its turn."""
        case = self.case()
        return accepted(enqueue(SCREEN, case.project, Options(), case=case, user=self.user))


class WatchedSerializer(serializers.Serializer[Any]):
    spans = StructList(Span)
    replacements_seen = serializers.IntegerField(
        min_value=0,
        write_only=True,
        required=False,
        help_text="The review's `replacements` when you played them. 409 if that has changed.",
    )


class Watched(ScopedView):
    @extend_schema(responses=WatchedSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """What you have played of this case's video."""
        return Response(WatchedSerializer({"spans": viewing.played_by(self.case(), self.user)}).data)

    @extend_schema(request=WatchedSerializer, responses=WatchedSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Adds to it, as far as you can have played that much since you sent an empty list to start the clock."""
        viewing.record(self.case(), self.user, **self.valid(WatchedSerializer))
        return self.get(request, pk)


class RectangleSerializer(serializers.ModelSerializer[Rectangle]):
    every_case = serializers.BooleanField(write_only=True, default=False, help_text="Of the project, and later ones.")

    class Meta:
        model = Rectangle
        fields = ["id", "case", "every_case", "kind", "left", "top", "right", "bottom"]
        read_only_fields = ["case"]

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not (0 <= attrs["left"] < attrs["right"] <= 1 and 0 <= attrs["top"] < attrs["bottom"] <= 1):
            raise serializers.ValidationError(
                "The edges are fractions of the picture, from 0 to 1, with left before right and top above bottom."
            )
        return attrs


class RectangleList(ScopedView):
    @extend_schema(responses=RectangleSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The areas that admins have drawn for this case or its whole project."""
        return Response(RectangleSerializer(rectangles_of(self.case()), many=True).data)

    @extend_schema(request=RectangleSerializer, responses={201: RectangleSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Has an area always covered, or never. Where the two overlap, it is covered. For admins."""
        case = self.case()
        case.project.require(self.user, Role.ADMIN)
        data = {"kind": Rectangle.Kind.COVER} | self.valid(RectangleSerializer)
        if rectangles_of(case).count() >= MAX_RECTANGLES:
            raise Refusal(f"A case can have at most {MAX_RECTANGLES} rectangles.")
        same = {"case": None if data.pop("every_case") else case, **data}
        rectangle = case.project.rectangles.filter(**same).first() or case.project.rectangles.create(**same)
        return self.noted(Response(RectangleSerializer(rectangle).data, status.HTTP_201_CREATED), str(rectangle))


class RectangleDetail(ScopedView, generics.DestroyAPIView[Rectangle]):
    model = Rectangle
    serializer_class = RectangleSerializer

    def delete(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        """Removes a rectangle. For admins."""
        rectangle = self.get_object()
        rectangle.project.require(self.user, Role.ADMIN)
        return self.noted(super().delete(request, *args, **kwargs), str(rectangle))
