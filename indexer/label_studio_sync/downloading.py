"""Fetches one file whole from a server that may break off. Label Studio's storage proxy does so every 20 seconds."""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import BinaryIO

import httpx

from annotations.errors import Refusal
from indexer.ingest.uploads import MAX_UPLOAD_BYTES
from indexer.storage.space import require_space

Ask = Callable[[dict[str, str]], AbstractContextManager[httpx.Response]]

MAX_FRUITLESS_TRIES = 3  # in a row
_CONTENT_RANGE = re.compile(r"bytes (\d+)-\d+/(\d+)")
_BREAKS = (httpx.RemoteProtocolError, httpx.ReadError, httpx.ReadTimeout)
_HEADERS = {
    "Accept-Encoding": "identity",  # a range counts the bytes as they are sent
    "Connection": "close",  # or Label Studio falls silent when it breaks off, and only a time-out would tell
}


class VideoDownload:
    """`ask` requests the file, with these further headers."""

    def __init__(self, ask: Ask, file: BinaryIO, name: str, on_share: Callable[[float], None]) -> None:
        self._ask, self._file, self._name, self._on_share = ask, file, name, on_share
        self._size = 0  # if it is known
        self._edition: tuple[object, ...] = ()

    def run(self) -> None:
        furthest = fruitless = 0
        while not self._receive():
            fruitless = 0 if self._file.tell() > furthest else fruitless + 1
            furthest = max(furthest, self._file.tell())
            if fruitless == MAX_FRUITLESS_TRIES:
                raise Refusal(f"Its server keeps breaking off, and gives no more than {furthest:,} bytes of it.")

    def _receive(self) -> bool:
        """As much as one request gives. Returns whether the file is then whole."""
        headers = _HEADERS | ({"Range": f"bytes={at}-"} if (at := self._file.tell()) else {})
        try:
            with self._ask(headers) as reply:
                self._accept(reply)
                for piece in reply.iter_bytes():
                    self._write(piece)
        except _BREAKS:
            return False
        return self._file.tell() >= self._size

    def _accept(self, reply: httpx.Response) -> None:
        validators = reply.headers.get("ETag"), reply.headers.get("Last-Modified")
        if reply.status_code == httpx.codes.OK:  # from the start, whatever was asked for
            self._size = int(reply.headers.get("Content-Length", 0))
            self._edition = validators
            self._file.seek(0)
            self._file.truncate()
        elif reply.status_code == httpx.codes.PARTIAL_CONTENT:
            span = _CONTENT_RANGE.fullmatch(reply.headers.get("Content-Range", ""))
            if not span or int(span[1]) != self._file.tell():
                raise Refusal(f"{reply.url.host} sent another stretch of it than was asked for.")
            if self._file.tell() and (validators != self._edition or self._size not in (0, int(span[2]))):
                raise Refusal("It was changed while it was being downloaded.")
            self._size, self._edition = int(span[2]), validators
        else:
            raise Refusal(f"{reply.url.host} answered {reply.status_code}.")

    def _write(self, piece: bytes) -> None:
        at = self._file.tell()
        if max(self._size, at) > MAX_UPLOAD_BYTES:
            raise Refusal(f"It is larger than the {MAX_UPLOAD_BYTES // 2**30} GB allowed.")
        require_space(max(len(piece), self._size - at), self._name)
        self._file.write(piece)
        self._on_share(min(1, self._file.tell() / self._size) if self._size else 0)
