"""The editor on a 4-hour, 20-part, 1080p case with 3,000 segments, and Label Studio on the same labels and video.

Each is run by its own start command, on loopback, and opened in the same headless Chromium at 1366x768. "Open" is
from asking for the editor's address, already signed in, to the first paint with a decoded picture and the list of
labels. Label Studio has no parts, so it gets the four hours as one file; and also, as teams really use it, one part.
"""

import random
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from django.conf import settings
from django.test import Client
from playwright.sync_api import Page, sync_playwright

from annotations import timelines
from annotations.models import Case, Role, User
from annotations.taxonomy.lookup import Taxonomy
from benchmarks import editor_probes as probes
from benchmarks import label_studio, site
from benchmarks.corpus import ingest
from benchmarks.editor_case import FRAME_RATE, FRAME_US, PART_SECONDS, loop_video, make_case
from benchmarks.figures import Figure

CLIP = "clips/full-frame-1080p.mp4"
PARTS = 20
OPENINGS = 3
SEEKS = 60
JOINS = 5
CHECKS = 5
LOOK_MS = 3000  # at each screen of stills
READY_BOARD = "#board[aria-busy=false]"
EDITS = ("s", ">", "c", "m", "Delete", "Control+z")
ROUNDS_OF_EDITS = 30
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def run_short(data: Path) -> list[Figure]:
    """The same seeks in 480p and the same edits, and nothing else."""
    with _cases(data) as (case, with_few_key_frames, _), site.serve() as url:
        return [*_seeking_in_480p(url, with_few_key_frames), *_editing(url, case)]


def run(data: Path) -> list[Figure]:
    with _cases(data) as (case, with_few_key_frames, part):
        shorter = make_case(case.project, "1 hour", part, PARTS // 4)
        with site.serve() as url:
            with signed_in(url) as page:
                cold, warm = _openings(page, case.get_absolute_url(), "#segments .row")
            figures = [
                Figure("open, empty cache, median (s)", cold, target=1),
                Figure("open, warm cache, median (s)", warm, target=1),
                *_seeking(url, case, shorter),
                *_seeking_in_480p(url, with_few_key_frames),
                *_editing(url, case),
                _guided_check(url, case),
            ]
        whole = loop_video(data / CLIP, PARTS * PART_SECONDS, part.with_name("whole.mp4"))
        their_cold, their_warm, their_part = _label_studio_openings(case, whole, part)
    return [
        *figures,
        Figure("Label Studio: open, empty cache, median (s)", their_cold),
        Figure("Label Studio: open, warm cache, median (s)", their_warm),
        Figure("Label Studio: open one 12-minute part, warm cache, median (s)", their_part),
        Figure("times faster to open, empty cache", their_cold / cold, target=5, higher_is_better=True),
        Figure("times faster to open, warm cache", their_warm / warm, target=5, higher_is_better=True),
    ]


@contextmanager
def _cases(data: Path) -> Iterator[tuple[Case, Case, Path]]:
    """Four hours of 1080p, four of 480p with key frames 10 s apart, and the video of one part of the first."""
    project = ingest(data / "temset")
    project.memberships.create(user=User.objects.create_user("benchmark"), role=Role.ANNOTATOR)
    with TemporaryDirectory(prefix="scopeline-videos-") as folder:
        videos = Path(folder, "videos")
        videos.mkdir()
        part = loop_video(data / CLIP, PART_SECONDS, videos / "part.mp4")
        sparse = loop_video(data / "clips/round-border-480p.mp4", PART_SECONDS, videos / "sparse.mp4")
        yield make_case(project, "4 hours", part, PARTS), make_case(project, "Few key frames", sparse, PARTS), part


def _seeking_in_480p(url: str, case: Case) -> list[Figure]:
    seeks, _ = _seek_at_random(url, case)
    return [
        Figure("seek in 480p with key frames 10 s apart, median (ms)", median(seeks), target=100),
        Figure("seek in 480p with key frames 10 s apart, p95 (ms)", _p95(seeks), target=100),
    ]


def _seeking(url: str, case: Case, shorter: Case) -> list[Figure]:
    (seeks, memory), (_, shorter_memory) = (_seek_at_random(url, each) for each in (case, shorter))
    with signed_in(url) as page:
        joins = []
        for number in range(1, JOINS + 1):
            _open(page, case, at=number * PART_SECONDS - 1)
            joins.append(probes.join_ms(page))
    return [
        Figure("seek, median (ms)", median(seeks), target=200),
        Figure("seek, p95 (ms)", _p95(seeks), target=200),
        Figure("pause at a join, beyond one frame's 40, median (ms)", median(joins) - FRAME_US / 1000),
        Figure(f"browser memory after {SEEKS} seeks (MB)", memory),
        Figure("browser memory, 4 hours over 1 hour", memory / shorter_memory, target=1.1),
    ]


def _seek_at_random(url: str, case: Case) -> tuple[list[float], float]:
    """Clicks on the ruler, nearly always into a part that is not loaded. Returns the times, and the memory after."""
    with signed_in(url) as page:
        _open(page, case)
        places = random.Random(0).sample(range(1, 1000), SEEKS)
        return [probes.seek_ms(page, place / 1000) for place in places], probes.memory_mb(page)


def _editing(url: str, case: Case) -> list[Figure]:
    """With the whole case in view, where every edit repaints every segment, and with autosave running."""
    with signed_in(url) as page:
        _open(page, case)
        timings = []
        for place in random.Random(1).sample(range(1, 1000), ROUNDS_OF_EDITS):
            probes.seek_ms(page, place / 1000)
            for key in EDITS:
                timings.append(probes.key_ms(page, key))
                page.wait_for_timeout(150)  # a quick person's pace
    work, elapsed = zip(*timings, strict=True)
    return [
        Figure("edit to paint, the page's work, median (ms)", median(work)),
        Figure("edit to paint, the page's work, p95 (ms)", _p95(work), target=8),
        Figure("edit to paint, with the wait for the display, p95 (ms)", _p95(elapsed)),
    ]


def _guided_check(url: str, case: Case) -> Figure:
    with signed_in(url) as page:
        _open(page, case)
        page.keyboard.press("g")
        page.wait_for_selector(READY_BOARD)
        checks = []
        for _ in range(CHECKS):
            page.wait_for_timeout(LOOK_MS)
            still, began = page.query_selector(".still"), perf_counter()
            page.keyboard.press("c")
            page.wait_for_function("(still) => !still.isConnected", arg=still)
            page.wait_for_selector(READY_BOARD)
            checks.append(perf_counter() - began)
    return Figure("guided check, key to the next stills, median (s)", median(checks), target=1)


def _label_studio_openings(case: Case, whole: Path, part: Path) -> tuple[float, float, float]:
    """The whole case with an empty cache and with a warm one, and its first part with a warm one."""
    layout, taxonomy = case.layout(), Taxonomy(case.project)
    assert case.current_revision
    regions = [
        label_studio.Region(
            layout.start(segment) // FRAME_US + 1, layout.end(segment) // FRAME_US, str(taxonomy.labels[segment.label])
        )
        for segment in timelines.read(case.current_revision, layout, taxonomy).segments
    ]
    names = [str(label) for label in taxonomy.labels.values()]
    with label_studio.serve(whole.parent) as studio:
        openings = []
        for video, its_regions in ((whole, regions), (part, regions[: len(regions) // PARTS])):
            with _browser(studio.url) as page:
                studio.sign_in(page)
                task = studio.add_task(video, FRAME_RATE, names, its_regions)
                openings.append(_openings(page, task, ".lsf-outliner-item"))
    (cold, warm), (_, one_part) = openings
    return cold, warm, one_part


def _openings(page: Page, url: str, labels: str) -> tuple[float, float]:
    """The median seconds with the browser's cache emptied, and with it warm. An untimed visit warms the server."""
    probes.watch_opening(page, labels)
    probes.opening_seconds(page, url)
    cold, warm = [], []
    for _ in range(OPENINGS):
        page.context.new_cdp_session(page).send("Network.clearBrowserCache")
        cold.append(probes.opening_seconds(page, url))
        warm.append(probes.opening_seconds(page, url))
    return median(cold), median(warm)


def _open(page: Page, case: Case, at: int = 0) -> None:
    page.goto(f"{case.get_absolute_url()}?t={at}")
    page.wait_for_selector("#picture[aria-busy=false]")
    page.wait_for_selector("#shortlist[aria-busy=false]")


@contextmanager
def _browser(url: str) -> Iterator[Page]:
    """A new browser with a profile on disk, since a private window's small cache could not hold a large script."""
    with sync_playwright() as playwright, TemporaryDirectory() as profile:
        context = playwright.chromium.launch_persistent_context(
            profile,
            executable_path=shutil.which("chromium"),
            args=QUIET,
            base_url=url,
            viewport={"width": 1366, "height": 768},
        )
        yield context.pages[0]
        context.close()


@contextmanager
def signed_in(url: str) -> Iterator[Page]:
    client, name = Client(), settings.SESSION_COOKIE_NAME
    client.force_login(User.objects.get())
    with _browser(url) as page:
        page.context.add_cookies([{"name": name, "value": client.cookies[name].value, "url": url}])
        yield page


def _p95(values: Sequence[float]) -> float:
    return float(np.percentile(values, 95))
