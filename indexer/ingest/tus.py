"""The tus 1.0 protocol for resumable uploads, with its creation and termination extensions (tus.io)."""

from base64 import b64decode
from functools import partial
from typing import Any

from django.http import HttpRequest, HttpResponseBase, UnreadablePostError
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import exceptions, generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import ScopedView
from annotations.errors import Refusal
from annotations.names import is_one_line
from indexer.ingest import uploads
from indexer.models import Upload
from indexer.storage import files

VERSION = "1.0.0"
CONTENT_TYPE = "application/offset+octet-stream"
READ_BYTES = 2**20


def _header(name: str, kind: type, description: str = "") -> OpenApiParameter:
    return OpenApiParameter(name, kind, OpenApiParameter.HEADER, required=True, description=description)


class UploadSerializer(serializers.ModelSerializer[Upload]):
    offset = serializers.SerializerMethodField(help_text="How many bytes have arrived.")

    class Meta:
        model = Upload
        fields = ["id", "name", "length", "modified", "offset"]

    def get_offset(self, upload: Upload) -> int:
        return files.receiver(upload).offset


class OtherVersion(exceptions.APIException):
    status_code = status.HTTP_412_PRECONDITION_FAILED
    default_detail = f"Only version {VERSION} of tus is spoken here."


class TusView(ScopedView):
    serializer_class = UploadSerializer
    pagination_class = None

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        """Some clients, such as Java's, cannot send a PATCH, and name it in a header."""
        if method := request.headers.get("X-HTTP-Method-Override"):
            request.method = method.upper()
        return super().dispatch(request, *args, **kwargs)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if request.method != "OPTIONS" and request.headers.get("Tus-Resumable", VERSION) != VERSION:
            raise OtherVersion

    def finalize_response(self, request: Request, response: Response, *args: Any, **kwargs: Any) -> Response:
        response["Tus-Resumable"] = response["Tus-Version"] = VERSION
        return super().finalize_response(request, response, *args, **kwargs)

    @extend_schema(exclude=True)
    def options(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Response:
        offer = {"Tus-Extension": "creation,termination", "Tus-Max-Size": str(uploads.MAX_UPLOAD_BYTES)}
        return Response(status=204, headers=offer)

    def number(self, header: str) -> int:
        text = self.request.headers.get(header, "")
        if not (text.isascii() and text.isdigit() and len(text) < 19):
            raise Refusal(f"The {header} header must be a number of bytes.")
        return int(text)


class UploadList(TusView, generics.ListAPIView[Upload]):
    """Your uploads that have not been imported, whether finished or not."""

    queryset = Upload.objects.none()

    def get_queryset(self) -> Any:
        return self.project().uploads.filter(user=self.user)

    @extend_schema(
        request=None,
        parameters=[_header("Upload-Length", int), _header("Upload-Metadata", str, "`filename`, then it in base64.")],
        responses={201: UploadSerializer},
    )
    def post(self, request: Request, pk: int) -> Response:
        """Begins a tus upload. Send its bytes to the `Location`, and then name its id in an import."""
        project, metadata = self.project(), _metadata(request.headers.get("Upload-Metadata", ""))
        name, modified = metadata.get("filename", ""), metadata.get("modified", "")
        upload = uploads.begin(project, self.user, name, self.number("Upload-Length"), modified)
        location = reverse("upload", args=[upload.pk])
        return Response(UploadSerializer(upload).data, status.HTTP_201_CREATED, headers={"Location": location})


class UploadDetail(TusView):
    queryset = Upload.objects.none()
    max_request_bytes = uploads.MAX_UPLOAD_BYTES

    def get_queryset(self) -> Any:
        return Upload.objects.visible_to(self.user).filter(user=self.user)

    @extend_schema(responses={200: None})
    def head(self, request: Request, pk: int) -> Response:
        """How much has arrived, in `Upload-Offset`."""
        upload = self.get_object()
        offset = files.receiver(upload).offset
        return Response(headers={"Upload-Offset": str(offset), "Upload-Length": str(upload.length)})

    @extend_schema(
        request={CONTENT_TYPE: OpenApiTypes.BINARY}, parameters=[_header("Upload-Offset", int)], responses={204: None}
    )
    def patch(self, request: Request, pk: int) -> Response:
        """Adds bytes at the offset."""
        upload = self.get_object()
        if request.content_type != CONTENT_TYPE:
            raise exceptions.UnsupportedMediaType(request.content_type)
        arriving = iter(partial(request._request.read, READ_BYTES), b"")
        try:
            offset = uploads.append(upload, self.number("Upload-Offset"), arriving)
        except UnreadablePostError as error:
            raise Refusal("The connection broke. Ask for the offset, and go on from there.") from error
        return Response(status=status.HTTP_204_NO_CONTENT, headers={"Upload-Offset": str(offset)})

    def delete(self, request: Request, pk: int) -> Response:
        """Discards an upload."""
        uploads.discard([self.get_object()])
        return Response(status=status.HTTP_204_NO_CONTENT)


def _metadata(header: str) -> dict[str, str]:
    pairs = (pair.strip().partition(" ") for pair in header.split(","))
    try:
        metadata = {key: b64decode(value, validate=True).decode() for key, _, value in pairs}
    except ValueError as error:
        raise Refusal("The values in Upload-Metadata must be UTF-8 in base64.") from error
    if not is_one_line(metadata.get("modified", "")):
        raise Refusal("The `modified` of Upload-Metadata must be one line of text.")
    return metadata
