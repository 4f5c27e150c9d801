"""How large a request may be, and requests that arrive in chunks, which Django by itself reads as empty."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from io import BytesIO
from wsgiref.types import InputStream, StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.core.handlers.wsgi import get_path_info
from django.urls import Resolver404, resolve
from gunicorn.http.errors import ParseException

from annotations.errors import Refusal, TooLarge


def size_limit(path: str) -> int:
    """A view that takes files sets `max_request_bytes`."""
    with suppress(Resolver404, AttributeError):
        return int(resolve(path).func.view_class.max_request_bytes)  # type: ignore[attr-defined]
    return int(settings.DATA_UPLOAD_MAX_MEMORY_SIZE)


def reading_chunks(application: WSGIApplication) -> WSGIApplication:
    """Gives a chunked request the length that Django goes by. The server has already taken off its framing."""

    def measured(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if "HTTP_TRANSFER_ENCODING" in environ and "CONTENT_LENGTH" not in environ:
            limit = size_limit(get_path_info(environ))
            if limit > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
                # Nothing is read before the view knows who is asking, and an upload keeps what has arrived.
                stream = _ChunkedFile(environ["wsgi.input"], limit)
                environ |= {"wsgi.input": stream, "CONTENT_LENGTH": str(limit)}
            else:
                body = environ["wsgi.input"].read(limit + 1)
                environ |= {"wsgi.input": BytesIO(body), "CONTENT_LENGTH": str(len(body))}
        return application(environ, start_response)

    return measured


class _ChunkedFile:
    """Refuses what goes on past the limit, which Django would otherwise cut off in silence."""

    def __init__(self, source: InputStream, limit: int) -> None:
        self._source, self._limit, self._count = source, limit, 0

    def read(self, size: int) -> bytes:
        return self._counted(self._source.read, size)

    def readline(self, size: int) -> bytes:
        return self._counted(self._source.readline, size)

    def _counted(self, read: Callable[[int], bytes], size: int) -> bytes:
        try:
            piece = read(size)
            self._count += len(piece)
            if self._count >= self._limit and self._source.read(1):
                raise TooLarge(f"The request is larger than {self._limit // 2**20:,} MB.")
        except ParseException as error:
            raise Refusal("The request's chunks are malformed.") from error
        return piece
