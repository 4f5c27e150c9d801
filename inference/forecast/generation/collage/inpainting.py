"""Filling the hole that an instrument leaves, with this patient's own tissue."""

from collections.abc import Sequence

import cv2
import numpy as np

from inference.forecast.generation.collage.masks import SIZE, Mask, blurred, grown, mixed, resized, spread
from inference.forecast.loop import Image
from inference.recording import Floats

SHRINK = 8  # the search looks at small copies
SMALL = (SIZE[0] // SHRINK, SIZE[1] // SHRINK)
REACH = 24  # how far a donor may be moved, in their pixels
RING = 24
# What it costs, against a squared difference in log brightness, if a donor has no tissue to give.
MISSING = 0.6
MIRRORED = 0.3  # what lies beyond its edge is a mirror image, which counts as partly missing


def inpainted(image: Image, hole: Mask, tissue: Mask, donors: Sequence[tuple[Image, Mask]]) -> Image:
    """From the donor, moved as need be, that best matches the tissue around the hole. Masks say where tissue is.

    An earlier frame often shows what the instrument now hides. Failing that, another part of the same frame serves.
    """
    ring = grown(hole, RING) & ~hole & tissue
    target = _log(image)
    fits = [_best_shift(target, hole, ring, _log(donor), usable) for donor, usable in donors]
    (_, shift), (donor, usable) = min(zip(fits, donors, strict=True), key=lambda pair: pair[0][0])
    move = np.array([[1, 0, -shift[0]], [0, 1, -shift[1]]], np.float32)
    moved = cv2.warpAffine(spread(_log(donor), usable), move, SIZE[::-1], borderMode=cv2.BORDER_REFLECT)
    # As in Poisson blending, the difference along the seam is spread over the hole, which hides the seam.
    filling = moved + spread(target - moved, ring)
    # Far from the seam, that can make colours and highlights which no tissue has.
    smooth = spread(target, ring)
    shading = (filling - smooth).mean(axis=-1, keepdims=True)
    filling = smooth + 0.9 * np.tanh(shading / 0.9) + 0.15 * np.tanh((filling - smooth - shading) / 0.15)
    return mixed(image, np.exp(filling) - 16, blurred(hole, 2.5))


def _best_shift(target: Floats, hole: Mask, ring: Mask, donor: Floats, usable: Mask) -> tuple[float, Floats]:
    def padded(layer: Floats | Mask) -> Floats:
        return np.asarray(cv2.copyMakeBorder(resized(layer, SMALL), REACH, REACH, REACH, REACH, cv2.BORDER_REFLECT))

    def mean_over(layer: Floats, weights: Floats) -> Floats:
        return np.asarray(cv2.matchTemplate(layer, weights, cv2.TM_CCORR))

    seam, inside = (resized(mask, SMALL) / max(mask.sum() / SHRINK**2, 1) for mask in (ring, hole))
    ours, theirs = resized(target, SMALL), padded(donor)
    missing = np.maximum(padded(~usable), np.pad(np.zeros(SMALL, np.float32), REACH, constant_values=MIRRORED))
    seam, inside = seam.astype(np.float32), inside.astype(np.float32)
    squares = mean_over((theirs**2).sum(axis=-1), seam) + (seam * (ours**2).sum(axis=-1)).sum()
    costs = (squares - 2 * mean_over(theirs, seam[..., None] * ours)) / 3 + MISSING * mean_over(missing, inside)
    row, column = np.unravel_index(costs.argmin(), costs.shape)
    return float(costs.min()), SHRINK * (np.array([column, row], np.float32) - REACH)


def _log(image: Image) -> Floats:
    """Light multiplies, so a difference in lighting is a difference in logs."""
    return np.log(image.astype(np.float32) + 16)
