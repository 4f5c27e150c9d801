"""Requests in chunks, and the corners of tus, through the real web server."""

import json
import socket
from base64 import b64encode
from io import BytesIO

import httpx
import pytest
from django.core.handlers.wsgi import WSGIRequest

from annotations.errors import TooLarge
from indexer.web import bodies
from tests.sites import Site

MB = 2**20
BYTES = {"Content-Type": "application/offset+octet-stream", "Tus-Resumable": "1.0.0", "Upload-Offset": "0"}
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("home")) as site:
        site.start("--no-workers")
        site.project = f"projects/{site.api('projects', {'name': 'P'})['id']}"
        yield site


def chunks(content, size=MB // 3):
    return (content[at : at + size] for at in range(0, len(content), size))


def begin(site, length, **headers):
    headers |= {"Upload-Length": str(length), "Upload-Metadata": f"filename {b64encode(b'a.mp4').decode()}"}
    return site.request("POST", f"{site.project}/uploads", headers)


def new_upload(site, length):
    return f"uploads/{begin(site, length).json()['id']}"


def offset(site, upload):
    return int(site.request("HEAD", upload).headers["Upload-Offset"])


def send_raw(site, path, headers, body):
    """Sends a chunked PATCH as it is, and then says no more. Returns the reply."""
    url = httpx.URL(site.url)
    headers = {"Host": url.host, "Authorization": f"Token {site.token}", "Transfer-Encoding": "chunked", **headers}
    lines = [f"PATCH /api/{path}/ HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items()), "", ""]
    with socket.create_connection((url.host, url.port), timeout=120) as connection:
        connection.sendall("\r\n".join(lines).encode() + body)
        connection.shutdown(socket.SHUT_WR)
        return connection.makefile("rb").read()


def test_a_chunked_change_is_made_whole_or_not_at_all(site):
    reply = site.request("PATCH", site.project, JSON, content=chunks(b'{"name": "Renamed"}', 3))
    assert (reply.request.headers["Transfer-Encoding"], reply.json()["name"]) == ("chunked", "Renamed")

    padded = json.dumps({"name": "Too large"}).encode().ljust(20 * MB + 1)
    reply = site.request("PATCH", site.project, JSON, content=chunks(padded))
    assert (reply.status_code, reply.json()) == (413, {"detail": "The request is larger than 20 MB."})
    assert send_raw(site, site.project, JSON, b'c\r\n{"name":"x"}\r\nnonsense\r\n').startswith(b"HTTP/1.1 400")
    send_raw(site, site.project, JSON, b'c\r\n{"name":"x"}\r\n')
    assert site.api(site.project)["name"] == "Renamed"


def test_a_chunked_upload_is_stored_past_the_limit_of_other_requests(site):
    content = bytes(range(256)) * (21 * MB // 256)
    reply = site.request("PATCH", new_upload(site, len(content)), BYTES, content=chunks(content))
    assert (reply.status_code, reply.headers["Upload-Offset"]) == (204, str(len(content)))
    assert any(file.read_bytes() == content for file in site.home.rglob("a.mp4"))


@pytest.mark.parametrize("ending", [b"", b"nonsense\r\n"])
def test_a_chunked_upload_that_breaks_keeps_what_arrived(site, ending):
    upload = new_upload(site, 3 * MB)
    reply = send_raw(site, upload, BYTES, b"%x\r\n%b\r\n%b" % (2 * MB, bytes(2 * MB), ending))
    assert reply.startswith(b"HTTP/1.1 400")
    assert offset(site, upload) == 2 * MB


def test_a_chunked_file_in_a_form_arrives(site):
    form = httpx.Request("POST", site.url, files={"file": ("model.zip", b"not a model")})
    kind = {"Content-Type": form.headers["Content-Type"]}
    reply = site.request("POST", f"{site.project}/models/import", kind, content=chunks(form.read(), 7))
    assert reply.status_code == 202, reply.text


def test_a_chunked_file_past_its_limit_is_refused_and_not_cut_short(settings, monkeypatch):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 2
    monkeypatch.setattr("indexer.ingest.tus.UploadDetail.max_request_bytes", 4)
    read = bodies.reading_chunks(lambda environ, _: WSGIRequest(environ).read())
    request = {"REQUEST_METHOD": "PATCH", "PATH_INFO": "/api/uploads/1/", "HTTP_TRANSFER_ENCODING": "chunked"}
    assert read(request | {"wsgi.input": BytesIO(b"abcd")}, None) == b"abcd"
    with pytest.raises(TooLarge):
        read(request | {"wsgi.input": BytesIO(b"abcde")}, None)


def test_tus_takes_its_method_from_a_header(site):
    upload = new_upload(site, 2)
    assert site.request("POST", upload, BYTES | {"X-HTTP-Method-Override": "PATCH"}, content=b"ab").status_code == 204
    assert offset(site, upload) == 2
    assert site.request("POST", upload, {"X-HTTP-Method-Override": "DELETE"}).status_code == 204
    assert site.request("HEAD", upload).status_code == 404


def test_tus_refuses_another_version_and_too_many_bytes(site):
    upload, newer = new_upload(site, 2), {"Tus-Resumable": "2.0.0"}
    for reply in (begin(site, 2, **newer), site.request("PATCH", upload, BYTES | newer, content=b"ab")):
        assert (reply.status_code, reply.headers["Tus-Version"]) == (412, "1.0.0")
    largest = int(site.request("OPTIONS", upload, newer).headers["Tus-Max-Size"])
    assert begin(site, largest + 1).status_code == 413
    assert site.request("PATCH", upload, BYTES, content=chunks(b"abc")).status_code == 413
    assert offset(site, upload) == 0
