"""Collections of clips, and the downloads by which video leaves the site."""

from typing import Any

from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import ScopedView
from annotations.errors import Conflict
from indexer.library import clips
from indexer.media.api import MediaView
from indexer.media.serving import send_attachment, send_file
from indexer.models import Clip, Collection, Download
from indexer.sharing import collections, downloads
from indexer.sharing.download_plan import DownloadPlan
from indexer.sharing.serializers import ClipOptions, ClipSerializer, CollectionSerializer, NewClipSerializer


class CollectionList(ScopedView, generics.ListAPIView[Collection]):
    """A project's collections."""

    queryset = Collection.objects.none()
    serializer_class = CollectionSerializer

    def get_queryset(self) -> Any:
        return self.project().collections.select_related("owner").prefetch_related("clips")


class CollectionDetail(ScopedView, generics.RetrieveUpdateDestroyAPIView[Collection]):
    """A collection, which its owner and the project's admins can rename or delete."""

    model = Collection
    serializer_class = CollectionSerializer

    def check_object_permissions(self, request: Request, obj: Collection) -> None:
        if request.method not in ("GET", "HEAD"):
            collections.require_change(obj, self.user)


class Collect(ScopedView):
    @extend_schema(request=NewClipSerializer, responses={201: CollectionSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Adds a stretch of this case to the end of a collection, unless it is there already under this title."""
        case, data = self.case(), self.valid(NewClipSerializer)
        clip = clips.new_clip(case, data["start"], data["end"], data["title"], data["lead_in"])
        collection = collections.add_clip(clip, self.user, data["collection"], data["name"])
        response = Response(CollectionSerializer(collection).data, status.HTTP_201_CREATED)
        return self.noted(response, f"in the collection {collection}")


class ClipDetail(ScopedView, generics.UpdateAPIView[Clip], generics.DestroyAPIView[Clip]):
    """Retitles, trims, moves or removes a clip of a collection."""

    serializer_class = ClipSerializer

    def get_queryset(self) -> Any:
        return Clip.objects.visible_to(self.request.user).exclude(collection=None)

    def check_object_permissions(self, request: Request, obj: Clip) -> None:
        assert obj.collection
        collections.require_change(obj.collection, self.user)

    def update(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        try:
            return super().update(request, *args, **kwargs)
        except Conflict as conflict:
            reply = {"detail": str(conflict), "current": collections.as_typed(self.get_object())}
            return Response(reply, status.HTTP_409_CONFLICT)


class CueSerializer(serializers.Serializer[Any]):
    start_us = serializers.IntegerField(help_text="In the file's time.")
    end_us = serializers.IntegerField()


class DownloadSerializer(serializers.Serializer[DownloadPlan]):
    id = serializers.IntegerField(source="download.pk")
    url = serializers.CharField(source="download.get_absolute_url", help_text="The download's page.")
    job = serializers.IntegerField(source="download.job_id", allow_null=True)
    state = serializers.CharField(help_text="cutting, failed, outdated, unconfirmed or ready")
    blanked = CueSerializer(many=True)
    unchecked = CueSerializer(many=True)


class CutOptions(serializers.Serializer[Any]):
    captions = serializers.BooleanField(default=False, help_text="The labels, as a subtitle track.")


class ClipCutOptions(CutOptions, ClipOptions):
    pass


def download_started(download: Download) -> Response:
    return Response(DownloadSerializer(DownloadPlan(download)).data, status.HTTP_202_ACCEPTED)


class CutClip(ScopedView):
    @extend_schema(request=ClipCutOptions, responses={202: DownloadSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Starts a download of one stretch of a case."""
        case, data = self.case(), self.valid(ClipCutOptions)
        clip = clips.new_clip(case, data["start"], data["end"], data["title"], data["lead_in"])
        return download_started(downloads.request(case.project, self.user, [clip], captions=data["captions"]))


class CutCollection(ScopedView):
    model = Collection

    @extend_schema(request=CutOptions, responses={202: DownloadSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Starts a download of a collection, with a chapter for each clip."""
        collection = self.get_object()
        chosen = list(collection.clips.all())
        return download_started(downloads.request(collection.project, self.user, chosen, **self.valid(CutOptions)))


class OwnDownload(MediaView):
    def get_queryset(self) -> Any:
        return downloads.owned_by(self.user)

    def get_object(self) -> Download:
        return downloads.find(self.user, self.kwargs["pk"])


class DownloadDetail(OwnDownload):
    @extend_schema(responses=DownloadSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """How far one of your downloads is, what is blanked in it, and what nobody has checked."""
        return Response(DownloadSerializer(DownloadPlan(self.get_object())).data)


class CutAgain(OwnDownload):
    @extend_schema(request=None, responses={202: DownloadSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Starts a new download of the same clips."""
        old = self.get_object()
        return download_started(downloads.request(old.project, self.user, list(old.clips.all()), captions=old.captions))


class DownloadInspection(OwnDownload):
    @extend_schema(responses={(200, "video/mp4"): OpenApiTypes.BINARY, (206, "video/mp4"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int) -> FileResponse:
        """The file, to be looked at before it is confirmed. Logged."""
        return send_file(request._request, downloads.inspect(self.get_object()), "video/mp4")


class DownloadConfirm(OwnDownload):
    @extend_schema(request=None, responses=DownloadSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """States that you watched the unchecked stretches in the preview, and saw nothing out of body. Logged."""
        download = self.get_object()
        downloads.confirm(download)
        return Response(DownloadSerializer(DownloadPlan(download)).data)


class DownloadFile(OwnDownload):
    @extend_schema(responses={(200, "video/mp4"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int) -> FileResponse:
        """The file, once all of it has been checked or confirmed. Logged."""
        download = self.get_object()
        return send_attachment(downloads.release(download), str(download))
