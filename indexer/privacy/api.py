"""Pictures for pages other than the editor's player, without what is hidden."""

from dataclasses import asdict
from typing import Any

from django.http import Http404, HttpResponse
from django.template.loader import render_to_string
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import ScopedView
from indexer.library.filters import Seconds, StretchOptions
from indexer.media.api import MediaView
from indexer.media.playback import Playback
from indexer.privacy import pictures
from indexer.privacy.pictures import thumbnails


class PartThumbnails(MediaView):
    @extend_schema(responses={(200, "image/jpeg"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int) -> HttpResponse:
        """A part's thumbnails on one sheet, black where out of body. The case's workspace gives its grid."""
        playback = Playback(self.get_object())
        if not playback.has_thumbnails:
            raise Http404("The thumbnails are not ready yet.")
        return HttpResponse(thumbnails(playback), "image/jpeg")


class Playlist(ScopedView):
    @extend_schema(parameters=[StretchOptions], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, pk: int) -> Response:
        """The pieces of video that make up a stretch, with a reason in place of each that must not be shown."""
        case, stretch = self.case(), self.valid(StretchOptions, request.query_params)
        return Response({"pieces": map(asdict, pictures.playlist(case, stretch["start"], stretch["end"]))})


class StillOptions(serializers.Serializer[Any]):
    t = Seconds(help_text="In seconds of case time.")


class Still(MediaView):
    @extend_schema(parameters=[StillOptions], responses={(200, "image/*"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int) -> HttpResponse:
        """A picture of one moment. If it is out of body or has no video, the picture says so instead."""
        found = pictures.still(self.case(), self.valid(StillOptions, request.query_params)["t"])
        if isinstance(found, str):
            return HttpResponse(render_to_string("privacy/blank.svg", {"reason": found}), "image/svg+xml")
        return HttpResponse(found, "image/jpeg")
