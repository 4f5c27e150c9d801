from typing import Any

from django.http import Http404, HttpResponse, HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request

from annotations.api.base import ScopedView
from indexer.media.pieces import Pieces
from indexer.media.playback import Playback
from indexer.media.serving import QUICK_RANGE_BYTES, send_file
from indexer.models import Video


class MediaView(ScopedView):
    model = Video

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        # Players accept only video; errors are JSON all the same.
        return super().perform_content_negotiation(request, force=True)


class VideoOptions(serializers.Serializer[Any]):
    """The editor's. A case's workspace says which of them a part needs."""

    quick = serializers.BooleanField(default=False, help_text="The copy with more keyframes.")
    piece = serializers.IntegerField(required=False, min_value=0, max_value=2**31, help_text="Only this piece, from 0.")
    frame = serializers.IntegerField(required=False, min_value=0, max_value=2**31, help_text="A JPEG of this frame.")


class PartVideo(MediaView):
    @extend_schema(
        parameters=[VideoOptions],
        responses={
            (200, "video/mp4"): OpenApiTypes.BINARY,
            (200, "image/jpeg"): OpenApiTypes.BINARY,
            (206, "video/mp4"): OpenApiTypes.BINARY,
        },
    )
    def get(self, request: Request, pk: int) -> HttpResponseBase:
        """A part's video in a form that browsers play. Supports Range."""
        playback, options = Playback(self.get_object()), VideoOptions(data=request.query_params)
        options.is_valid(raise_exception=True)
        if fault := playback.fault:
            raise Http404(fault)
        match options.validated_data:
            case {"frame": frame}:
                return HttpResponse(Pieces(playback).jpeg(frame), "image/jpeg")
            case {"piece": number}:
                file = Pieces(playback).file(number)
            case {"quick": True}:
                return send_file(request._request, playback.quick_copy, "video/mp4", QUICK_RANGE_BYTES)
            case _:
                file = playback.file
        return send_file(request._request, file, "video/mp4")
