"""Cartoon video that follows real timelines. A task is a wound and an action an instrument, in look-alike pairs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter

from inference.hierarchy import level_classes
from inference.recording import UNLABELLED, LabelPath, Labels
from inference.video.frames import Image

WIDTH, HEIGHT = 256, 144
CENTRE = np.array([WIDTH, HEIGHT]) / 2
TRAITS = 9  # a colour, and an outline of six radii
TWIN_DISTANCE = 0.45  # between the two classes of a pair; unrelated classes are 1.4 apart
PATIENT_DISTANCE = 0.2  # between a class and its look in one patient
WAVER = 0.3  # of a look from moment to moment
OUT_OF_VIEW = 1.2  # in standard deviations: the instrument is out of view 12% of the time

Numbers = NDArray[np.float64]


def write_videos(timelines: Sequence[Labels], paths: Sequence[LabelPath], folder: Path) -> list[Path]:
    """A folder with one file for each timeline, with a frame for each of its samples."""
    random = np.random.default_rng(0)
    *_, tasks, actions = (_looks(classes.max() + 1, random)[classes] for classes in level_classes(paths))
    files = [folder / f"generated-{number}" / f"generated-{number}.mp4" for number in range(len(timelines))]
    for file, labels in zip(files, timelines, strict=True):
        shown = labels[np.maximum.accumulate(np.arange(len(labels)) * (labels != UNLABELLED))]  # gaps keep the picture
        file.parent.mkdir(parents=True)
        patient = Patient(random)
        wounds, instruments = (patient.version_of(looks, shown) for looks in (tasks, actions))
        with av.open(file, "w") as container:
            stream = container.add_stream("libx264", 1, {"preset": "ultrafast", "crf": "28"})
            assert isinstance(stream, av.VideoStream)
            stream.width, stream.height, stream.pix_fmt = WIDTH, HEIGHT, "yuv420p"
            for moment in zip(wounds, instruments, _lingering(random, len(shown), 9), strict=True):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(patient.draw(*moment), "rgb24")))
            container.mux(stream.encode())
    return files


class Patient:
    def __init__(self, random: np.random.Generator) -> None:
        self._random = random
        colour = np.array([190, 104, 100]) + random.uniform(-30, 30, 3)
        folds = cv2.resize(random.normal(1, 0.18, (12, 20)), (2 * WIDTH, 2 * HEIGHT), interpolation=cv2.INTER_CUBIC)
        self._tissue = np.clip(folds[..., None] * colour, 0, 255).astype(np.uint8)
        self._light = random.uniform(0.85, 1.15, 3)

    def version_of(self, looks: Numbers, labels: Labels) -> Numbers:
        """The traits at each moment. Paths that share a class share its look."""
        _, classes = np.unique(looks, axis=0, return_inverse=True)
        own = looks + PATIENT_DISTANCE * self._random.normal(size=looks.shape)[classes]
        return own[labels] + WAVER * _lingering(self._random, len(labels), TRAITS)

    def draw(self, wound: Numbers, instrument: Numbers, conditions: Numbers) -> Image:
        pan, reach, (turn, away, smoke, blur, gain) = conditions[:2], conditions[2:4], conditions[4:]
        picture = cv2.getRectSubPix(self._tissue, (WIDTH, HEIGHT), (2 * CENTRE + 20 * pan).tolist())
        _shape(picture, wound, CENTRE - 20 * pan, 48, 0.2 * turn)
        if away < OUT_OF_VIEW:
            tip = CENTRE + 22 * reach
            cv2.line(picture, (WIDTH, HEIGHT), tip.astype(int).tolist(), (160, 166, 172), 9, cv2.LINE_AA)
            _shape(picture, instrument, tip, 24, 0.3 * turn)
        haze = np.clip(0.25 * smoke, 0, 0.7)
        lit = cv2.GaussianBlur(picture, (0, 0), np.exp(0.6 * blur)) * self._light * np.exp(0.15 * gain)
        grain = self._random.normal(0, 5, (HEIGHT, WIDTH, 1))
        return np.asarray(np.clip((1 - haze) * lit + haze * 200 + grain, 0, 255), np.uint8)


def _looks(count: int, random: np.random.Generator) -> Numbers:
    looks = random.normal(size=(count, TRAITS))
    looks[1::2] = looks[:-1:2] + TWIN_DISTANCE * looks[1::2]
    return random.permutation(looks)


def _lingering(random: np.random.Generator, moments: int, kinds: int) -> Numbers:
    """Noise of unit variance that lasts a few seconds."""
    return np.asarray(lfilter([0.6], [1, -0.8], random.normal(size=(moments, kinds)), axis=0))


def _shape(picture: NDArray[Any], traits: Numbers, centre: Numbers, size: int, turn: float) -> None:
    angles = turn + np.linspace(0, 2 * np.pi, TRAITS - 3, endpoint=False)
    corners = centre + (size * np.exp(0.4 * traits[3:]))[:, None] * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    cv2.fillPoly(picture, [corners.astype(np.int32)], np.clip(140 + 55 * traits[:3], 0, 255).tolist(), cv2.LINE_AA)
