"""Every feature through its command, its API and its page: on ten-minute cases, and on ten times the usual size."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch
from urllib.request import Request, urlopen

from django.conf import settings
from django.test import Client
from knox.models import AuthToken

from annotations.models import Project, User
from benchmarks.corpus import labelled_timelines
from benchmarks.figures import Figure
from benchmarks.looping import looped_case
from benchmarks.programs import scopeline
from benchmarks.site import serve
from benchmarks.wide_cases import slides, write_case
from indexer.jobs import runner
from indexer.models import Job

PARTS = {"small": 1, "large": 60}  # in each of seven labelled cases and a new one
VIDEO_SECONDS = {"small": 30, "large": 600}  # of a clip to cut, and of each of ten parts to convert
START_SECONDS = 1

Timings = Iterator[tuple[str, float]]


def run(data: Path) -> list[Figure]:
    truths, paths = labelled_timelines(data / "temset")
    clip, scratch = data / "clips/round-border-480p.mp4", Path(settings.HOME.scratch)
    video, figures = slides(clip, scratch / "slides.mp4"), []
    admin = User.objects.create_superuser("benchmark")
    for size, parts in PARTS.items():
        folder = scratch / size
        for number, labels in enumerate(truths):
            write_case(folder / "labelled" / f"{size}-{number}", video, parts, labels, paths)
        write_case(folder / f"{size}-new", video, parts, None, paths)
        timings = list(_commands(size, folder))
        timings += _video_work(size, clip, folder)
        with serve() as address:
            timings += _requests(Browser(address, admin), size)
        figures += [Figure(f"{size}: {name}", seconds) for name, seconds in timings]
    starts = [["--help"], ["model", "--project=small"], ["export", "small-new", "--project=small", "--format=csv"]]
    return figures + [Figure(f"Start: {each[0]}", scopeline(*each).seconds, START_SECONDS) for each in starts]


def _commands(size: str, folder: Path) -> Timings:
    case = f"{size}-new"
    commands: dict[str, list[object]] = {
        "ingest": ["ingest", folder / "labelled", "--taxonomy=tems"],
        "ingest again": ["ingest", folder / "labelled"],
        "train": ["train"],
        "prelabel": ["prelabel", folder / case],
        **{f"export {kind}": ["export", f"--format={kind}"] for kind in ("csv", "label-studio")},
        "export vtt": ["export", case, "--format=vtt"],
        "forecast": ["forecast", case, "--at=300"],
        "model --export": ["model", "--export", folder / "model.zip"],
    }
    if size == "small":  # evaluating is training once for each case; a generator's training has a fixed length
        commands |= {"evaluate": ["evaluate"], "evaluate --forecast": ["evaluate", "--forecast"]}
        commands |= {f"{nth} preview": ["forecast", case, "--at=300", "--previews"] for nth in ("first", "second")}
    for name, arguments in commands.items():
        yield f"command {name}", scopeline(*arguments, f"--project={size}").seconds
    yield "command backup", scopeline("backup", folder / "backup").seconds
    with patch.dict(os.environ, SCOPELINE_HOME=str(folder / "restored")):
        yield "command restore", scopeline("restore", folder / "backup").seconds
    _run_queued()


def _video_work(size: str, clip: Path, folder: Path) -> Timings:
    """Video at its full frame rate, in a codec that browsers do not play."""
    source = folder / "recorded.mp4"
    subprocess.run(["ffmpeg", "-v", "error", "-i", clip, "-an", "-c:v", "mpeg4", "-q:v", "5", source], check=True)
    looped_case(source, folder / "video", parts=10, part_seconds=VIDEO_SECONDS[size])
    scopeline("ingest", folder / "video", f"--project={size}-video")
    yield "jobs playback copies, screening and thumbnails", _run_queued()


def _run_queued() -> float:
    started = time.perf_counter()
    while job := Job.objects.filter(state=Job.State.QUEUED).last():
        runner.run(job.pk)
    return time.perf_counter() - started


class Browser:
    def __init__(self, address: str, user: User) -> None:
        client = Client()
        client.force_login(user)
        self._address = address
        self._headers = {
            "Cookie": client.cookies.output(attrs=[], header="", sep=";").strip(),
            "Authorization": f"Token {AuthToken.objects.create(user)[1]}",
            "Content-Type": "application/json",
        }

    def ask(self, path: str, body: object = None) -> bytes:
        request = Request(self._address + path, None if body is None else json.dumps(body).encode(), self._headers)
        with urlopen(request) as reply:
            return bytes(reply.read())

    def time(self, path: str, body: object = None) -> float:
        """Until the reply is in, and any job that it started has ended."""
        started = time.perf_counter()
        self.ask(path, body)
        while Job.objects.filter(state__in=Job.UNFINISHED).exists():
            time.sleep(0.02)
        if failed := Job.objects.filter(state=Job.State.FAILED).first():
            raise RuntimeError(f"{failed}: {failed.message}")
        return time.perf_counter() - started


def _requests(browser: Browser, size: str) -> Timings:
    """Each is the first of its kind since the server started."""
    project = Project.objects.get(name=size)
    new, labelled = (project.cases.get(name=f"{size}-{name}").pk for name in ("new", 0))
    case_with_video = Project.objects.get(name=f"{size}-video").cases.get().pk
    home, case = project.get_absolute_url(), f"/cases/{labelled}/"
    both = {
        "search": f"{home}search/?action=Bleeding",
        "report": f"{case}report/",
        "more like this": f"{case}more-like-this/?start=60&end=80",
        "model": f"/models/{project.model_versions.get().pk}/",
    }
    pages = {"cases": home, "editor": case, "dashboard": f"{home}dashboard/", **both}
    pages |= {"models": f"{home}models/", "forecasts": f"{home}forecasts/"}
    pages |= {"side by side": f"{case}side-by-side/?other={size}-1"}
    for name, path in pages.items():
        yield f"page {name}", browser.time(path)

    reads = both | {
        "workspace": f"{case}workspace/",
        "guidance": f"/cases/{new}/guidance/",
        "forecast": f"{case}forecast/?at_us=300000000",
        "forecasts": f"{case}forecasts/",
        "similar clips": f"{case}similar-clips/?at_us=300000000",
        "training advice": f"{home}training-advice/",
        **{f"export {kind}": f"{home}export/{kind}/" for kind in ("csv", "label-studio")},
    }
    for name, path in reads.items():
        yield f"API {name}", browser.time(f"/api{path}")

    revision = json.loads(browser.ask(f"/api/cases/{new}/workspace/"))["revision"]
    edit = {"segments": revision["segments"], "touched": revision["segments"][:1]}
    writes: dict[str, tuple[str, Any]] = {
        "guided check": (f"/cases/{new}/guidance/", edit),
        "save": (f"/cases/{new}/revisions/", edit | {"base": revision["id"]}),
        "per-frame labels": (f"{home}datasets/", {"format": "frames", "frame_rate": 25}),
        "cut a clip": (f"/cases/{case_with_video}/cut/", {"start": 20, "end": 20 + VIDEO_SECONDS[size]}),
    }
    for name, (path, body) in writes.items():
        yield f"API {name}", browser.time(f"/api{path}", body)
