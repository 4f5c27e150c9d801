"""A small stand-in, on loopback, for Label Studio or for another host."""

import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qs, urlsplit

from tests.factories import numbered_video


class Host(ThreadingHTTPServer):
    """`pages` gives each path its content, the address that it redirects to, or a function that answers."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.name = f"127.0.0.1:{self.server_port}"
        self.url, self.tokens = f"{'https' if tls else 'http'}://{self.name}", []
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.pages = {"/a.mp4": numbered_video(1).read_bytes()}

    def __enter__(self):
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def storage_proxy(*contents, cut=1000, ranges=True):
    """Like Label Studio's, it breaks off its first reply and caps each range. Each request gets the next content."""
    left = list(contents)

    def answer(request):
        content = left.pop(0) if len(left) > 1 else left[0]
        asked = re.fullmatch(r"bytes=(\d+)-", request.headers.get("Range", "")) if ranges else None
        start = int(asked[1]) if asked else 0
        piece = content[start : start + cut]
        request.send_response(206 if asked else 200)
        request.send_header("ETag", f'"{hash(content)}"')
        request.send_header("Content-Length", len(piece if asked else content))
        if asked:
            request.send_header("Content-Range", f"bytes {start}-{start + len(piece) - 1}/{len(content)}")
        request.end_headers()
        request.wfile.write(piece)

    return answer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        self.server.tokens.append(self.headers["Authorization"])
        page = self.server.pages.get(address.path.rstrip("/"))
        if callable(page):
            page(self)
            return
        if page is None or parse_qs(address.query).get("page", ["1"]) != ["1"]:
            self.send_response(404)
            page = {}
        elif isinstance(page, str):
            self.send_response(303)
            self.send_header("Location", page)
        else:
            self.send_response(200)
        self.end_headers()
        self.wfile.write(page if isinstance(page, bytes) else json.dumps(page).encode())

    def log_message(self, *_):
        pass
