"""Importing a large archive of labels, and the memory that a large upload takes."""

import http.client
import json
import os
import socket
import time
from base64 import b64encode
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import cycle, islice
from pathlib import Path
from threading import Event, Thread
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from knox.models import AuthToken

from annotations.models import Project, User
from benchmarks.figures import Figure
from benchmarks.programs import scopeline
from benchmarks.site import serve
from indexer.ingest import uploads
from indexer.ingest.tus import CONTENT_TYPE
from indexer.storage import files

CASES, REGIONS_PER_CASE = 1000, 400
UPLOAD_BYTES = 5 * 2**30
MEGABYTE = 2**20


def run(data: Path) -> list[Figure]:
    folders, whole = settings.HOME.scratch / "cases", settings.HOME.scratch / "all.json"
    with whole.open("w") as file:
        for number, tasks in enumerate(_cases(data / "temset")):
            (folders / f"case{number}").mkdir(parents=True)
            (folders / f"case{number}" / "export.json").write_text(text := json.dumps(tasks))
            file.write(("," if number else "[") + text[1:-1])
        file.write("]")
    return [*_import("in folders", folders), *_import("in one export", whole, r"--case-pattern=case\d+"), *_upload()]


def _cases(temset: Path) -> Iterator[list[dict[str, Any]]]:
    """TEMSET's real tasks over and over, under new names, cut off at the same number of regions for each case."""
    real = cycle(task for export in sorted(temset.glob("*/*.json")) for task in json.loads(export.read_bytes()))
    for number in range(CASES):
        tasks: list[dict[str, Any]] = []
        wanted = REGIONS_PER_CASE
        while wanted:
            annotation = next(real)["annotations"][0]
            result = list(islice(annotation["result"], wanted))
            url = f"/data/upload/1/0123abcd-case{number}_{len(tasks)}.mp4"
            tasks.append({"data": {"video_url": url}, "annotations": [{**annotation, "result": result}]})
            wanted -= len(result)
        yield tasks


def _import(layout: str, path: Path, *options: str) -> list[Figure]:
    """The whole command, in a process of its own."""
    cost = scopeline("ingest", path, f"--project={layout}", "--taxonomy=tems", *options)
    if Project.objects.get(name=layout).cases.exclude(trusted_revision=None).count() != CASES:
        raise RuntimeError(f"The import {layout} failed.")
    name = f"{CASES:,} cases, {CASES * REGIONS_PER_CASE:,} regions, {layout}"
    return [Figure(f"{name}: seconds", cost.seconds, 60), Figure(f"{name}: peak MB", cost.peak_megabytes, 1000)]


def _upload() -> list[Figure]:
    """In two requests, the first of which breaks off half way. No client sends more at once."""
    project, user = Project.objects.create(name="Upload"), User.objects.create_superuser("benchmark")
    login = {"Authorization": f"Token {AuthToken.objects.create(user)[1]}"}
    with serve() as address:

        def ask(method: str, path: str, headers: dict[str, str], size: int = 0) -> http.client.HTTPResponse:
            with closing(http.client.HTTPConnection(urlsplit(address).netloc)) as connection:
                connection.request(method, path, _zeros(size), {"Content-Length": str(size), **login, **headers})
                if size < int(headers.get("Content-Length", 0)):
                    connection.sock.shutdown(socket.SHUT_WR)
                return connection.getresponse()

        def send_from(offset: int, size: int) -> None:
            rest = {"Content-Length": str(UPLOAD_BYTES - offset), "Upload-Offset": str(offset)}
            ask("PATCH", url, {"Content-Type": CONTENT_TYPE, **rest}, size)

        announce = {"Upload-Length": str(UPLOAD_BYTES), "Upload-Metadata": f"filename {b64encode(b'a.mp4').decode()}"}
        url = ask("POST", f"/api/projects/{project.pk}/uploads/", announce).headers["Location"]
        # Each worker loads the site's code at its first request, whatever that is.
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda _: ask("HEAD", url, {}), range(100)))
        samples, done, began = [_web_server_bytes()], Event(), time.perf_counter()

        def watch() -> None:
            while not done.wait(0.2):
                samples.append(_web_server_bytes())

        Thread(target=watch, daemon=True).start()
        send_from(0, UPLOAD_BYTES // 2)
        offset = int(ask("HEAD", url, {}).headers["Upload-Offset"])
        send_from(offset, UPLOAD_BYTES - offset)
        done.set()
    if not offset or files.receiver(project.uploads.get()).offset != UPLOAD_BYTES:
        raise RuntimeError("The upload was not resumed.")
    rate = UPLOAD_BYTES / MEGABYTE / (time.perf_counter() - began)
    uploads.discard(project.uploads.all())
    return [
        Figure(
            "5 GB upload, interrupted and resumed: MB added to the web server",
            (max(samples) - samples[0]) / MEGABYTE,
            100,
        ),
        Figure("5 GB upload: MB a second", rate, higher_is_better=True),
    ]


def _zeros(size: int) -> Iterator[bytes]:
    return (bytes(min(MEGABYTE, size - sent)) for sent in range(0, size, MEGABYTE))


def _web_server_bytes() -> int:
    """The resident memory of this site's gunicorn processes."""
    total, ours = 0, f"SCOPELINE_HOME={settings.HOME.root}\0".encode()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # it has ended, or is someone else's
            if b"gunicorn" in (process / "cmdline").read_bytes() and ours in (process / "environ").read_bytes():
                total += int((process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    if not total:
        raise RuntimeError("The web server's processes were not found.")
    return total
