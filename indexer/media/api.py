from typing import Any

from django.http import FileResponse, Http404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from annotations.api.base import ScopedView
from indexer.media.playback import Playback
from indexer.media.serving import send_file
from indexer.models import Video


class MediaView(ScopedView):
    model = Video

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        # Players accept only video; errors are JSON all the same.
        return super().perform_content_negotiation(request, force=True)


class PartVideo(MediaView):
    @extend_schema(responses={(200, "video/mp4"): OpenApiTypes.BINARY, (206, "video/mp4"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int) -> FileResponse:
        """A part's video in a form that browsers play. Supports Range."""
        playback = Playback(self.get_object())
        if fault := playback.fault:
            raise Http404(fault)
        return send_file(request._request, playback.file, "video/mp4")
