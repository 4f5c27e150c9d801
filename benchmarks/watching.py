"""A watched folder with a large archive in it: what it costs while idle, and how soon a new operation is ready."""

import shutil
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

from annotations.models import Project
from benchmarks.corpus import ingest
from benchmarks.figures import Figure
from benchmarks.looping import looped_case
from benchmarks.site import serve
from indexer.ingest import folders
from indexer.jobs.foreground import raise_if_failed, run_in_foreground
from indexer.models import WatchedFolder
from indexer.prelabelling.versions import fresh_prelabel, require_model
from indexer.training.jobs import TRAIN, TrainingOptions
from indexer.watching import setting_up, threads

OPERATIONS, FILES_EACH = 5000, 10
IDLE_SECONDS = 180
PART_SECONDS = 600
PATIENCE_SECONDS = 1800


def run(data: Path) -> list[Figure]:
    with TemporaryDirectory(prefix="scopeline-share-") as scratch:
        share = archive(Path(scratch, "share"))
        return [*idle(share), *readiness(data, share, Path(scratch))]


def archive(share: Path) -> Path:
    """Every file is named like a video, so the size and time of each are read."""
    for operation in range(OPERATIONS):
        (folder := share / f"{operation // 100:02}" / f"operation-{operation}").mkdir(parents=True)
        for part in range(FILES_EACH):
            (folder / f"VID{part:03}.mp4").touch()
    return share


def idle(share: Path) -> list[Figure]:
    """A worker's own loop, in a process that does nothing else."""
    project = Project.objects.create(name="Idle")
    _watch(project, share)
    (thread := Thread(target=threads.watch, args=(project.pk,))).start()
    _wait_until(WatchedFolder.objects.filter(files=OPERATIONS * FILES_EACH).exists)
    began = time.process_time()
    time.sleep(IDLE_SECONDS)
    percent = 100 * (time.process_time() - began) / IDLE_SECONDS
    setting_up.stop(project)
    thread.join()
    return [Figure(f"Percent of a core for an idle folder of {OPERATIONS * FILES_EACH:,} files", percent, 1)]


def readiness(data: Path, share: Path, scratch: Path) -> list[Figure]:
    """With the default settings. The second part grows while the first is taken and pre-labelled, as in real time."""
    project = ingest(shutil.copytree(data / "cholec80" / "chole-01", scratch / "taught"))
    raise_if_failed(run_in_foreground(TRAIN, project, TrainingOptions(fine_tune=False)))
    clip = data / "clips/full-frame-1080p.mp4"
    # Of two lengths, or the second would be known for a copy of the first.
    (first,) = looped_case(clip, scratch / "first", parts=1, part_seconds=PART_SECONDS // 10)
    (last,) = looped_case(clip, scratch / "last", parts=1, part_seconds=PART_SECONDS)
    _watch(project, share)

    def is_ready(parts: int) -> bool:
        case = project.cases.filter(name="Study-0001").first()
        return bool(case and case.parts.count() == parts and fresh_prelabel(case, require_model(project)))

    with serve():
        _wait_until(WatchedFolder.objects.filter(files=OPERATIONS * FILES_EACH).exists)
        (folder := share / "today").mkdir()
        shutil.copy(first, folder / "VID001.mp4")
        with last.open("rb") as source, (folder / "VID002.mp4").open("wb", buffering=0) as growing:
            _wait_until(lambda: growing.write(source.read(1000)) > 0 and is_ready(1))
            shutil.copyfileobj(source, growing)
        closed = time.perf_counter()
        _wait_until(lambda: project.cases.get(name="Study-0001").parts.count() == 2)
        taken = time.perf_counter()
        _wait_until(lambda: is_ready(2))
        ready = time.perf_counter()
    return [
        Figure("Seconds from the close of a last part of 10 minutes at 1080p until it is in its case", taken - closed),
        Figure("Seconds from that close until the case's timeline is ready", ready - closed, 120),
    ]


def _watch(project: Project, share: Path) -> None:
    folders.allow(project, str(share))
    setting_up.watch(project, path=str(share), grouping=WatchedFolder.Grouping.FOLDERS, skip_present=True)


def _wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise RuntimeError("The watched folder did not get that far.")
        time.sleep(0.5)
