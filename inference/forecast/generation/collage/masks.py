"""Arithmetic on masks over a picture. A point is (x, y), in pixels."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.forecast.loop import Image
from inference.recording import Floats

Mask = NDArray[np.bool_]

SIZE = HEIGHT, WIDTH = 360, 640
BLACK = 14  # of 255; the border is not quite zero once it is compressed


def view_of(image: Image) -> Mask:
    """What lies within the scope's round border and any bars. Shadows and covers inside it are part of it."""
    lit = cv2.erode((image[..., 0] > BLACK).astype(np.uint8), np.ones((3, 3)))
    return hull_of(lit > 0)


def hull_of(mask: Mask) -> Mask:
    """The convex hull of its larger pieces."""
    hull = np.zeros(mask.shape, np.uint8)
    if pieces := cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        areas = np.array([cv2.contourArea(piece) for piece in pieces])
        larger = [piece for piece, area in zip(pieces, areas, strict=True) if area >= 0.1 * areas.max()]
        cv2.fillConvexPoly(hull, cv2.convexHull(np.vstack(larger)), 1)
    return hull > 0


def depth_in(mask: Mask) -> Floats:
    """How far each pixel is from the mask's edge or the picture's."""
    return np.asarray(cv2.distanceTransform(np.pad(mask, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1])


def grown(mask: Mask, pixels: float) -> Mask:
    return np.asarray(cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 3) <= pixels)


def blurred(values: NDArray[Any], pixels: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(values.astype(np.float32), (0, 0), pixels))


def resized(values: NDArray[Any], size: tuple[int, ...]) -> Floats:
    """To a height and width."""
    method = cv2.INTER_AREA if size[0] < len(values) else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(values.astype(np.float32), (size[1], size[0]), interpolation=method))


def points_of(size: tuple[int, ...]) -> Floats:
    """[rows, columns, 2]: where the middle of each cell of a grid lies in the picture."""
    ys, xs = ((np.arange(cells) + 0.5) * side / cells - 0.5 for cells, side in zip(size, SIZE, strict=False))
    return np.dstack(np.meshgrid(xs, ys)).astype(np.float32)


def mixed(under: NDArray[Any], over: NDArray[Any], opacity: Floats) -> Image:
    return np.asarray((under + opacity[..., None] * (over.astype(np.float32) - under)).round().clip(0, 255), np.uint8)


def spread(values: Floats, known: NDArray[Any]) -> Floats:
    """Continues [height, width, 3] smoothly from where it is known into the rest, from coarse to fine."""
    weight = known.astype(np.float32)[..., None]
    if min(known.shape) <= 2:
        return np.broadcast_to((values * weight).sum(axis=(0, 1)) / max(weight.sum(), 1e-6), values.shape)
    share = cv2.pyrDown(weight)
    coarse = spread(cv2.pyrDown(values * weight) / np.maximum(share, 1e-6)[..., None], np.minimum(4 * share, 1))
    smooth = cv2.pyrUp(np.ascontiguousarray(coarse), dstsize=known.shape[::-1])
    return np.asarray(weight * values + (1 - weight) * smooth)
