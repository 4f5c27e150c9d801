"""Timing whole programs, start-up included."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from tempfile import TemporaryFile

import psutil

WATCH_SECONDS = 0.02


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_megabytes: float


def run_module(module: str, *arguments: object) -> Cost:
    command = [sys.executable, "-m", module, *map(str, arguments)]
    started, peak = time.perf_counter(), 0
    with TemporaryFile("w+") as log, psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=log) as process:
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(WATCH_SECONDS)
        if process.returncode:
            log.seek(0)
            raise RuntimeError(f"{command} failed: {log.read()[-1000:]}")
    return Cost(time.perf_counter() - started, peak / 2**20)


def scopeline(*arguments: object) -> Cost:
    return run_module("indexer", *arguments)


@dataclass(frozen=True)
class Pace:
    """Seconds of video for each second."""

    by_clock: float
    by_processor: float  # of this process and its children, which other work on the machine hardly changes


def pace_of(work: Callable[[], object], video_seconds: float) -> Pace:
    """Of work in this process, so without start-up."""
    started, before = time.perf_counter(), sum(os.times()[:4])
    work()
    return Pace(video_seconds / (time.perf_counter() - started), video_seconds / (sum(os.times()[:4]) - before))
