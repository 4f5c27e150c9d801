"""Whether text can be read in what is cut, how much of the view covering it takes, and how long."""

import re
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import av
import numpy as np

from annotations.segments import SECOND, Span
from benchmarks.drawn_text import Caption, captions, draw
from benchmarks.figures import Figure
from benchmarks.looping import looped_case
from indexer.media.cutting import cut
from indexer.media.shots import Shot
from inference.screening.covers import Cover, boxes_during, paint
from inference.screening.text_pass import TextPass
from inference.video.probing import index_packets
from inference.video.sampling import SampledFrame, sample_frames

CLIPS = {"1080p": "full-frame-1080p.mp4", "480p": "round-border-480p.mp4"}
SEEDS = {"1080p": (101,), "480p": (102, 103)}  # no threshold was chosen on these
DRAWN_SECONDS, LOOPED_SECONDS = 5, 180
FRAME_RATE = 25  # of both clips
SAMPLE_HEIGHT = 252
PIECE = 4  # so many letters or digits of a caption in a row count as read


def run(data: Path) -> list[Figure]:
    with TemporaryDirectory() as name:
        folder, clips = Path(name), {size: data / "clips" / file for size, file in CLIPS.items()}
        figures = [figure for size, clip in clips.items() for figure in without_text(size, clip, folder)]
        return figures + [figure for size, clip in clips.items() for figure in with_text(size, clip, folder)]


def without_text(size: str, clip: Path, folder: Path) -> list[Figure]:
    """Out of body is left out, since one of the clips looks down a trocar."""
    shot, target = _screened(clip), folder / "cut.mp4"  # which also loads the detector
    seconds, found = shot.span.duration_us / SECOND, []
    [looped] = looped_case(clip, folder / size, parts=1, part_seconds=LOOPED_SECONDS)
    passing = _cpu(partial(_covers, looped, _samples(looped)))
    plain = _cpu(lambda: cut([shot], target, screen=False))
    screened = _cpu(lambda: found.extend(cut([shot], target)[0].covers))
    return [
        Figure(f"{size}, no text: % of the view lost", 100 * _lost(clip, [*shot.covers, *found]), 2),
        Figure(f"{size}, no text: CPU ms to screen a second of the whole video", 1000 * passing / LOOPED_SECONDS),
        Figure(f"{size}, no text: CPU ms to cut a second unscreened", 1000 * plain / seconds),
        Figure(f"{size}, no text: share that looking for text adds to cutting", screened / plain - 1, 0.5),
    ]


def with_text(size: str, clip: Path, folder: Path) -> list[Figure]:
    before: list[bool] = []
    after: list[bool] = []
    spent = 0.0
    for number, seed in enumerate(SEEDS[size]):
        drawn, target = captions(seed, DRAWN_SECONDS, passing=5), folder / "cut.mp4"
        source = draw(clip, drawn, folder / "drawn.mp4", number * 2 * DRAWN_SECONDS, DRAWN_SECONDS)
        spent += _cpu(partial(cut, [_screened(source)], target))
        after += _read(target, drawn, folder / f"cut-{seed}", every=1)
        before += _read(source, drawn, folder / f"drawn-{seed}", every=10)
    return [
        Figure(f"{size}, drawn text: % of frames in which Tesseract reads some, uncovered", 100 * fmean(before)),
        Figure(f"{size}, drawn text: frames of {len(after)} in which it reads some, as cut", sum(after), 0),
        Figure(f"{size}, drawn text: CPU ms to cut a second", 1000 * spent / DRAWN_SECONDS / len(SEEDS[size])),
    ]


def _screened(video: Path) -> Shot:
    index = index_packets(video)
    covers = _covers(video, _samples(video))
    return Shot(video, Span(1, 0, index.duration_us), [], covers, endoscopic=False, origin_us=index.start_us)


def _samples(video: Path) -> list[SampledFrame]:
    """Those that pre-labelling decodes anyway."""
    return list(sample_frames(video, index_packets(video), SECOND, SAMPLE_HEIGHT))


def _covers(video: Path, samples: list[SampledFrame]) -> list[Cover]:
    text = TextPass(video)
    for frame in samples:
        text.add(frame)
    return text.covers()


def _read(video: Path, drawn: list[Caption], folder: Path, every: int) -> list[bool]:
    """For each frame looked at, whether Tesseract reads a piece of a caption or a time of day."""
    folder.mkdir()
    choose = ["-vf", f"select='not(mod(n,{every}))'", "-fps_mode", "vfr"]
    subprocess.run(["ffmpeg", "-v", "error", "-i", video, *choose, folder / "%04d.ppm"], check=True)
    files = sorted(folder.iterdir())
    listing = "\n".join(map(str, files))
    command = ["tesseract", "-", "-", "--psm", "11"]
    pages = subprocess.check_output(command, input=listing, text=True, stderr=subprocess.DEVNULL).split("\f")
    return [_has_piece(pages[number], drawn, number * every / FRAME_RATE) for number in range(len(files))]


def _has_piece(page: str, drawn: list[Caption], time: float) -> bool:
    """Of a caption that is in that frame. Tesseract also makes up words from tissue, and some match by chance."""
    words = [word for each in drawn if each.start <= time <= each.end for word in each.words.lower().split()]
    pieces = [word[start : start + PIECE] for word in words for start in range(len(word) - PIECE + 1)]
    return bool(re.search("|".join([*pieces, r"\d\d:\d\d"]), page.lower()))


def _lost(video: Path, covers: list[Cover]) -> float:
    """The share of the lit pixels of all frames that is covered."""
    lit = left = 0
    with av.open(video) as container:
        for frame in container.decode(video=0):
            view, time_us = frame.to_ndarray(width=320, height=180, format="gray") > 16, round(frame.time * SECOND)
            lit += int(np.count_nonzero(view))
            paint(view, boxes_during(covers, time_us, time_us + 1))
            left += int(np.count_nonzero(view))
    return 1 - left / lit


def _cpu(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started
