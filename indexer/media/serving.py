"""Sends a file whose reader has passed the permission check."""

import re
from pathlib import Path

from django.http import FileResponse, Http404, HttpRequest

from indexer.storage import files
from indexer.storage.responses import opened_at

# A player asks for "everything from here" and then stops reading, which would hold a server thread until it plays on.
OPEN_RANGE_BYTES = 4 * 2**20
# A seek is sent a whole range and needs only its start, so a copy that has a low bit rate is sent in smaller ones.
QUICK_RANGE_BYTES = 2**19
BLOCK_BYTES = 2**18
_MISSING = "The file is missing, or not ready yet."


def send_file(
    request: HttpRequest, file: Path, content_type: str, open_range_bytes: int = OPEN_RANGE_BYTES
) -> FileResponse:
    """With Range and HEAD."""
    if open_range := re.fullmatch(r"bytes=(\d{1,18})-", request.headers.get("Range", "")):
        start = int(open_range[1])
        request.META["HTTP_RANGE"] = f"bytes={start}-{start + open_range_bytes - 1}"
    try:
        response = files.respond(request, file, content_type)
    except FileNotFoundError:
        raise Http404(_MISSING) from None
    response.block_size = BLOCK_BYTES
    return response


def send_attachment(file: Path, name: str) -> FileResponse:
    try:
        response = FileResponse(opened_at(files.stream(file), 0), as_attachment=True, filename=name)
    except FileNotFoundError:
        raise Http404(_MISSING) from None
    response.block_size = BLOCK_BYTES
    return response
