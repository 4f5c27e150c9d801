"""A picture reduced to a few blocks of colour, which is cheap enough to do for every frame."""

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.recording import Floats
from inference.video.frames import Image

POINTS = (64, 36)  # where the picture is read
BLOCKS = (8, 6)
LENGTH = BLOCKS[0] * BLOCKS[1] * 3
# Of their brightness, so that two dim scenes are told apart as well as two bright ones.
MAX_DIFFERENCE = 0.2
NOISE = 2  # of 255

Sketches = NDArray[np.uint8]  # [..., LENGTH]


def sketch_of(image: Image) -> Sketches:
    points = cv2.resize(image, POINTS, interpolation=cv2.INTER_NEAREST_EXACT)
    return np.asarray(cv2.resize(points, BLOCKS, interpolation=cv2.INTER_AREA), np.uint8).ravel()


def unlikeness(sketch: Sketches, others: Sketches) -> Floats:
    """To each of the others. Under 1, the two show much the same."""
    differences = np.abs(others.astype(np.int16) - sketch).mean(axis=1)
    return np.asarray(differences / (MAX_DIFFERENCE * sketch.mean() + NOISE))
