"""Finding out-of-body video: how well on whole operations and on glimpses, and at what cost."""

import csv
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from annotations.segments import SECOND, Span
from benchmarks import brief_outings
from benchmarks.figures import Figure
from indexer.media.cutting import cut
from indexer.media.shots import Shot
from indexer.privacy.visibility import MARGIN_US
from inference.features.encoder import load_encoder
from inference.features.extraction import load_features
from inference.features.views import CROP_HEADROOM
from inference.progress import silent
from inference.recording import runs
from inference.screening import scene
from inference.screening.glimpses import GlimpseWatch
from inference.screening.out_of_body import SPEC, Findings, find_out_of_body, findings_file
from inference.screening.text_pass import TextPass
from inference.video.frames import Image
from inference.video.probing import index_packets
from inference.video.sampling import SampledFrame, sample_frames

TUNED_ON = ("chole-01", "chole-03")
MAX_RED = 0.4  # the baseline hides a frame whose middle has less red than this share of its light
GLIMPSE_FRAMES = 3
CLIPS = ("round-border-480p", "full-frame-1080p")

Seconds = NDArray[np.bool_]  # one for each of a video's


def run(data: Path) -> list[Figure]:
    load_encoder(SPEC.encoder, SPEC.height, SPEC.width)
    scene.odds_outside(scene.view_of(np.zeros((8, 8, 3), np.uint8))[None])  # a worker loads each model once
    figures, outside_pictures = _operations(data)
    washing = _Screened(data / "handwash/wash-02/wash-02.mp4")
    figures.append(Figure("Hand washing, share found", float(washing.found.mean()), 0.98, higher_is_better=True))
    for name in CLIPS:
        clip = _Screened(data / f"clips/{name}.mp4")
        figures.append(Figure(f"{name}, share found", float(clip.found.mean())))
        figures += _costs(name, clip.spent) + _second_look(name, clip, outside_pictures)
    return figures + brief_outings.figures(data / f"clips/{CLIPS[0]}.mp4", outside_pictures)


class _Screened:
    """One video, encoded and then screened, with the processor time of each step."""

    def __init__(self, video: Path) -> None:
        self.video, self.spent, index = video, Counter[str](), index_packets(video)
        with self.timing("encoding"):
            load_features(video, video.stem, SPEC, settings.HOME.features)
        with self.timing("decoding"):
            self.frames: list[SampledFrame] = list(sample_frames(video, index, SECOND, CROP_HEADROOM * SPEC.height))
        with self.timing("decoding and out of body"):
            self.findings: Findings = find_out_of_body(video, video.stem, settings.HOME.features, exact=True)
        with self.timing("text"):
            text = TextPass(video)
            for frame in self.frames:
                text.add(frame)
            self.covers = text.covers(silent)
        self.duration_us, repeats = index.duration_us, [frame.samples for frame in self.frames]
        self.pale = np.repeat([_share_of_red(frame.image) < MAX_RED for frame in self.frames], repeats)
        self.found = np.zeros_like(self.pale)
        for stretch in self.findings.stretches:
            self.found[stretch.start_us // SECOND : -(-stretch.end_us // SECOND)] = True

    @contextmanager
    def timing(self, step: str) -> Iterator[None]:
        started = time.process_time_ns()
        yield
        self.spent[step] += time.process_time_ns() - started


def _operations(data: Path) -> tuple[list[Figure], list[Image]]:
    """With the first picture of each stretch that is outside."""
    listed = list(csv.DictReader((data / "privacy/out-of-body.csv").read_text().splitlines()))
    cases, spent, pictures = {}, Counter[str](), []
    for folder in sorted((data / "cholec80").iterdir()):
        parts = [_Screened(video) for video in sorted(folder.glob("*.mp4"))]
        spent += sum((part.spent for part in parts), Counter[str]())
        shown = [frame.image for part in parts for frame in part.frames for _ in range(frame.samples)]
        outside = np.zeros(len(shown), bool)
        for row in (row for row in listed if row["case"] == folder.name):
            outside[int(row["start"]) : int(row["end"])] = True
            pictures.append(shown[int(row["start"])])
        cases[folder.name] = outside, np.hstack([part.found for part in parts]), np.hstack([p.pale for p in parts])
    figures = []
    for title, names in [("Tuned on", TUNED_ON), ("Held out", sorted(cases.keys() - set(TUNED_ON))), ("All", cases)]:
        outside, found, pale = np.hstack([cases[name] for name in names])
        figures += _accuracy(title, outside, found, has_targets=title == "All")
        figures += _accuracy(f"{title}, by the share of red", outside, pale, has_targets=False)
    return figures + _costs("Operations", spent), pictures


def _accuracy(title: str, outside: Seconds, found: Seconds, *, has_targets: bool) -> list[Figure]:
    hidden = np.convolve(found, np.ones(2 * MARGIN_US // SECOND + 1), "same") > 0
    stretches = [
        found[start:end].any() for is_outside, start, end in zip(*runs(outside * 1), strict=True) if is_outside
    ]
    targets = (1, 0.98, 0.03) if has_targets else (None, None, None)
    return [
        Figure(f"{title}: share of stretches found", float(np.mean(stretches)), targets[0], higher_is_better=True),
        Figure(f"{title}: share of their frames hidden", hidden[outside].mean(), targets[1], higher_is_better=True),
        Figure(f"{title}: share of other frames hidden", hidden[~outside].mean(), targets[2]),
    ]


def _costs(title: str, spent: Counter[str]) -> list[Figure]:
    out_of_body = (spent["decoding and out of body"] - spent["decoding"]) / spent["encoding"]
    return [
        Figure(f"{title}: out of body adds to encoding", out_of_body),
        Figure(f"{title}: with text, it adds", out_of_body + spent["text"] / spent["encoding"], 0.25),
    ]


def _second_look(title: str, clip: _Screened, glimpses: list[Image]) -> list[Figure]:
    findings = findings_file(settings.HOME.features, clip.video.stem)
    shot = Shot(clip.video, Span(0, 0, clip.duration_us), [], clip.covers, findings=findings)
    for screen in (False, True):
        with clip.timing(f"cutting {screen}"):
            cut([shot], settings.HOME.features / "clip.mp4", screen=screen)
    with av.open(str(clip.video)) as container:
        frames = [frame.reformat(448, 252) for frame in container.decode(video=0)]
    watch, places, caught = GlimpseWatch(clip.findings), np.array_split(range(len(frames)), len(glimpses)), []
    for glimpse, numbers in zip(glimpses, places, strict=True):
        for number in numbers[-GLIMPSE_FRAMES:]:
            frames[number] = av.VideoFrame.from_ndarray(glimpse)
        verdicts = [watch.is_outside(frames[each], int(each) * clip.duration_us // len(frames)) for each in numbers]
        caught.append(all(verdicts[-GLIMPSE_FRAMES:]))
    return [
        Figure(f"{title}: share of glimpses caught", float(np.mean(caught)), higher_is_better=True),
        Figure(
            f"{title}: screening adds to cutting", clip.spent["cutting True"] / clip.spent["cutting False"] - 1, 0.5
        ),
    ]


def _share_of_red(image: Image) -> float:
    height, width, _ = image.shape
    light = image[height // 4 : -height // 4, width // 4 : -width // 4].mean(axis=(0, 1))
    return float(light[0] / (light.sum() + 1e-6))
