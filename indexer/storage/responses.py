"""HTTP replies from a seekable stream, for a file that this machine's disk may not hold."""

import os
from contextlib import suppress
from io import BufferedReader

from django.http import FileResponse, HttpRequest
from whitenoise.responders import SlicedFile, StaticFile


def with_range(request: HttpRequest, content: BufferedReader, content_type: str) -> FileResponse:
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
    body = SlicedFile(opened_at(content, wanted[0]), wanted[0], wanted[-1])
    return FileResponse(body, content_type=content_type, status=status, headers=headers)


def opened_at(content: BufferedReader, position: int) -> BufferedReader:
    """Reads ahead, so that a bucket that does not answer gives an error, and not a reply that breaks off."""
    content.seek(position)
    content.peek()
    return content
