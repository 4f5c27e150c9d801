"""From a recorder's files on disk to a stored timeline, with an empty cache, against other ways on the same video."""

import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from django.conf import settings
from numpy.typing import NDArray

from annotations.models import Case, Project
from benchmarks import contenders
from benchmarks.figures import Figure
from benchmarks.looping import looped_case
from benchmarks.programs import Pace, pace_of, scopeline
from benchmarks.recorders import RECORDERS, Recorder
from benchmarks.refining import SHARE_FOR_PHASES, SHARE_FOR_SHORT_ACTIONS, SHARE_WITH_FEW_KEYFRAMES
from indexer.ingest.jobs import INGEST, ImportOptions
from indexer.jobs.foreground import raise_if_failed, run_in_foreground
from indexer.jobs.kinds import JobKind, Options
from indexer.prelabelling.jobs import PRELABEL
from indexer.prelabelling.versions import activate
from indexer.privacy.jobs import SCREEN
from indexer.training.jobs import TRAIN, TrainingOptions
from inference import refining
from inference.decoding.evidence import Decoding

ON_GPU = torch.cuda.is_available()
MAX_MEGABYTES = None if ON_GPU else 2048
FLAT = 1.25  # at ten times the length, the most that memory and the time for each hour may grow


@dataclass(frozen=True)
class Kind:
    """Of project."""

    name: str
    label_seconds: int
    rounds: int  # of refining
    # Both are for usual keyframes, and then for those that are 10 s apart.
    shares: tuple[float, float]  # of the video that is refined
    targets: tuple[float, float]  # times the competent way's speed


KINDS = PHASES, SHORT_ACTIONS = (
    Kind("phases", 150, 2, shares=(SHARE_FOR_PHASES, SHARE_WITH_FEW_KEYFRAMES), targets=(5, 3)),
    Kind("short actions", 6, 1, shares=(SHARE_FOR_SHORT_ACTIONS, 1), targets=(2.5, 2)),
)


def run(data: Path) -> list[Figure]:
    clip = data / "clips/full-frame-1080p.mp4"
    return [*_races(clip, seconds=600, slow_seconds=600, with_others=True), *_long_cases(clip)]


def run_short(data: Path) -> list[Figure]:
    """The slow ways take as long for each second of video, so less of it tells their pace."""
    return _races(data / "clips/full-frame-1080p.mp4", seconds=180, slow_seconds=30, with_others=False)


def _races(clip: Path, *, seconds: int, slow_seconds: int, with_others: bool) -> list[Figure]:
    """Every way has its networks loaded already, as a worker has."""
    projects, competent, figures = {kind: _project(kind, clip) for kind in KINDS}, contenders.Competent(), []
    _prelabel(projects[PHASES], looped_case(clip, _folder("warm-up"), parts=1, part_seconds=4), screen=True)
    for recorder in RECORDERS:
        loop = recorder.record(clip, _folder(f"{recorder}.mp4"))
        theirs = _timed(competent, loop, slow_seconds, "competent")
        figures.append(Figure(f"{recorder}: seconds of video per second, the competent way", theirs.by_clock))
        for kind, project in projects.items():
            title, is_sparse = f"{recorder}, {kind.name}", recorder.keyframe_seconds > 2
            with patch.object(refining, "worth_refining", _Refining(kind.shares[is_sparse] / kind.rounds)):
                length = slow_seconds if is_sparse and kind is SHORT_ACTIONS else seconds
                ours = _timed(partial(_prelabel, project), loop, length, title)
                screened = _timed(partial(_prelabel, project, screen=True), loop, slow_seconds, f"{title}, screened")
            figures += _against(title, ours, theirs, kind.targets[is_sparse])
            figures += _against(f"{title}, with screening", screened, theirs, None)
        if with_others:
            figures += _other_ways(recorder, loop, projects[PHASES])
    return figures


def _against(title: str, ours: Pace, theirs: Pace, target: float | None) -> list[Figure]:
    return [
        Figure(f"{title}: seconds of video per second", ours.by_clock),
        Figure(f"{title}: times the competent way", ours.by_clock / theirs.by_clock, target, True),
        Figure(f"{title}: the same in processor time", ours.by_processor / theirs.by_processor, target, True),
    ]


def _other_ways(recorder: Recorder, loop: Path, project: Project) -> list[Figure]:
    floor = _timed(contenders.floor, loop, 60, "floor")
    [video] = looped_case(loop, _folder("paper"), parts=1, part_seconds=20)
    figures = [
        Figure(f"{recorder}: seconds of video per second, the floor", floor.by_clock),
        Figure(f"{recorder}: seconds of video per second, the paper's way", 1 / contenders.paper_pace(video)),
    ]
    shutil.rmtree(video.parent)
    if ON_GPU and recorder == RECORDERS[0]:
        with patch.object(refining, "worth_refining", _Refining(PHASES.shares[0] / PHASES.rounds)):
            hour = _timed(partial(_prelabel, project), loop, 3600, "an hour")
        figures.append(Figure(f"{recorder}: seconds for an hour of phases", 3600 / hour.by_clock, 15))
    return figures


def _long_cases(clip: Path) -> list[Figure]:
    """By command, and on the light clip itself, since ten hours of a recorder's stream would fill 54 GB."""
    costs = []
    for hours in (1, 10):
        looped_case(clip, folder := _folder(f"{hours} h"), parts=6 * hours, part_seconds=600)
        costs.append(scopeline("prelabel", folder, "--project", PHASES.name))
    project, (hour, ten_hours) = Project.objects.get(name=PHASES.name), costs
    _run(TRAIN, project, TrainingOptions(seed=1))
    activate(project.model_versions.latest("number"), None)
    relabelling = pace_of(partial(_run, PRELABEL, project, Options(), project.cases.get(name="1 h")), 1)
    return [
        Figure("Seconds for 1 hour by command", hour.seconds),
        Figure("Seconds for each of 10 hours", ten_hours.seconds / 10, FLAT * hour.seconds),
        Figure("Peak MB for 1 hour", hour.peak_megabytes, MAX_MEGABYTES),
        Figure("Peak MB for 10 hours", ten_hours.peak_megabytes, MAX_MEGABYTES),
        Figure("Peak memory, 10 hours over 1 hour", ten_hours.peak_megabytes / hour.peak_megabytes, FLAT),
        Figure("Seconds to relabel 1 hour in a worker", 1 / relabelling.by_clock, 2),
    ]


class _Refining:
    """A looped clip has no real boundaries, so this picks gaps at random, up to a share of the video."""

    def __init__(self, share: float) -> None:
        self._share, self._random = share, np.random.default_rng(0)

    def __call__(self, decoding: Decoding, offsets_us: NDArray[np.int64]) -> NDArray[np.bool_]:
        gaps = refining.gap_numbers(offsets_us)
        rough, lengths = np.unique(gaps[offsets_us != 0], return_counts=True)
        order = self._random.permutation(len(rough))
        taken = lengths[order].cumsum() - lengths[order] / 2 < self._share * len(gaps)
        return np.isin(gaps, rough[order[taken]])


def _project(kind: Kind, clip: Path) -> Project:
    """Its model has the real networks and labels of this length, but learns from ten frames, so is only for timing."""
    (folder := _folder(kind.name)).mkdir()
    stills = ["-vf", "fps=1,scale=448:-2,settb=1,setpts=N*60", "-r", "1/60", "-an"]
    subprocess.run(["ffmpeg", "-v", "error", "-i", clip, *stills, folder / "stills.mp4"], check=True)
    starts = range(0, 600, kind.label_seconds)
    rows = [f"{start},{start + kind.label_seconds},Label {number % 4}" for number, start in enumerate(starts)]
    (folder / "labels.csv").write_text("\n".join(["Start,End,Label", *rows]))
    project = Project.objects.create(name=kind.name)
    _run(INGEST, project, ImportOptions(paths=[str(folder)]))
    _run(TRAIN, project, TrainingOptions())
    return project


def _timed(way: Callable[[list[Path]], object], loop: Path, seconds: int, name: str) -> Pace:
    parts = -(-seconds // 300)
    videos = looped_case(loop, _folder(name), parts=parts, part_seconds=seconds // parts)
    pace = pace_of(partial(way, videos), seconds)
    shutil.rmtree(videos[0].parent)
    return pace


def _prelabel(project: Project, videos: list[Path], *, screen: bool = False) -> None:
    _run(INGEST, project, ImportOptions(paths=[str(videos[0].parent)], prelabel=False))
    for kind in (PRELABEL, SCREEN) if screen else (PRELABEL,):
        _run(kind, project, Options(), project.cases.latest("pk"))


def _run(kind: JobKind[Any, Any], project: Project, options: Options, case: Case | None = None) -> None:
    raise_if_failed(run_in_foreground(kind, project, options, case=case))


def _folder(name: str) -> Path:
    return Path(settings.HOME.scratch, name)
