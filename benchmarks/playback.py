"""How soon a recorder's 1080p HEVC plays in the editor, while the workers are busy with its proxy and its screening."""

import random
import subprocess
from itertools import pairwise
from pathlib import Path
from time import perf_counter

from django.conf import settings

from annotations.models import Role, User
from benchmarks import site
from benchmarks.corpus import ingest
from benchmarks.editor import signed_in
from benchmarks.figures import Figure
from benchmarks.looping import looped_case

PARTS, PART_SECONDS = 2, 300
OPENINGS = 6
PLAYING = "() => document.querySelector('video.on-show')?.played.length"


def run(data: Path) -> list[Figure]:
    scratch, user = settings.HOME.scratch, User.objects.create_user("benchmark")
    source = ["-i", data / "clips/full-frame-1080p.mp4", "-t", "4", "-an", "-c:v", "libx265", "-preset", "ultrafast"]
    recorder = ["-b:v", "12M", "-x265-params", "log-level=0:bframes=0:keyint=50:scenecut=0"]
    subprocess.run(["ffmpeg", "-v", "error", *map(str, source), *recorder, scratch / "hevc.mp4"], check=True)
    looped_case(scratch / "hevc.mp4", scratch / "hevc", parts=PARTS, part_seconds=PART_SECONDS)
    with site.serve() as url:
        began = perf_counter()
        project = ingest(scratch / "hevc")
        times = [perf_counter()]
        project.memberships.create(user=user, role=Role.ANNOTATOR)
        address = project.cases.get().get_absolute_url()
        with signed_in(url) as page:  # the first wait includes the browser's own start
            for at in random.Random(0).sample(range(PARTS * PART_SECONDS), OPENINGS):
                page.goto(f"{address}?t={at}")
                page.keyboard.press("Space")
                page.wait_for_function(PLAYING, timeout=120_000)
                times.append(perf_counter())
    importing, *waits = (later - earlier for earlier, later in pairwise([began, *times]))
    return [
        Figure(f"import {PARTS * PART_SECONDS // 60} minutes (s)", importing),
        Figure("from the end of the import to playing (s)", waits[0], target=10),
        Figure("from opening the editor at another point to playing, at worst (s)", max(waits[1:]), target=10),
    ]
