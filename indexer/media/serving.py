"""Sends a file whose reader has passed the permission check."""

import os
import re
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from urllib.parse import quote

from django.conf import settings
from django.http import FileResponse, Http404, HttpRequest
from whitenoise.middleware import WhiteNoiseMiddleware
from whitenoise.responders import NotARegularFileError, SlicedFile, StaticFile

from indexer.storage import files

# A player asks for "everything from here" and then stops reading, which would hold a server thread until it plays on.
OPEN_RANGE_BYTES = 4 * 2**20
BLOCK_BYTES = 2**18
_MISSING = "The file is missing, or not ready yet."


def send_file(request: HttpRequest, file: Path, content_type: str) -> FileResponse:
    """With Range and HEAD. The browser never learns of a bucket, so no address outlives the check."""
    if settings.PROXY_FILES_AT and not settings.BUCKET:
        return FileResponse(
            [], content_type=content_type, headers={"X-Accel-Redirect": settings.PROXY_FILES_AT + quote(str(file))}
        )
    if open_range := re.fullmatch(r"bytes=(\d{1,18})-", request.headers.get("Range", "")):
        start = int(open_range[1])
        request.META["HTTP_RANGE"] = f"bytes={start}-{start + OPEN_RANGE_BYTES - 1}"
    try:
        response = (_from_bucket if settings.BUCKET else _from_disk)(request, file, content_type)
    except (NotARegularFileError, FileNotFoundError):
        raise Http404(_MISSING) from None
    response.block_size = BLOCK_BYTES
    return response


def send_attachment(file: Path, name: str) -> FileResponse:
    try:
        response = FileResponse(_opened_at(files.stream(file), 0), as_attachment=True, filename=name)
    except FileNotFoundError:
        raise Http404(_MISSING) from None
    response.block_size = BLOCK_BYTES
    return response


def _from_disk(request: HttpRequest, file: Path, content_type: str) -> FileResponse:
    responder = StaticFile(str(file), [("Content-Type", content_type), ("Accept-Ranges", "bytes")])
    response: FileResponse = WhiteNoiseMiddleware.serve(responder, request)
    return response


def _from_bucket(request: HttpRequest, file: Path, content_type: str) -> FileResponse:
    content = files.stream(file)
    size = content.seek(0, os.SEEK_END)
    wanted, status, headers = range(size), 200, {"Accept-Ranges": "bytes"}
    with suppress(ValueError):  # a Range that is absent or not understood asks for everything
        first, last = StaticFile.parse_byte_range(request.META.get("HTTP_RANGE", ""))
        wanted = wanted[first : None if last is None else last + 1]
        status, span = (206, f"{wanted[0]}-{wanted[-1]}") if wanted else (416, "*")
        headers["Content-Range"] = f"bytes {span}/{size}"
    headers["Content-Length"] = str(len(wanted))
    if request.method == "HEAD" or not wanted:
        content.close()
        return FileResponse([], content_type=content_type, status=status, headers=headers)
    body = SlicedFile(_opened_at(content, wanted[0]), wanted[0], wanted[-1])
    return FileResponse(body, content_type=content_type, status=status, headers=headers)


def _opened_at(content: BufferedReader, position: int) -> BufferedReader:
    """Reads ahead, so that a bucket that does not answer gives an error, and not a reply that breaks off."""
    content.seek(position)
    content.peek()
    return content
