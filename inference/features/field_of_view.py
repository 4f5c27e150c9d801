"""Cropping frames to the scope's view."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

BORDER_BRIGHTNESS = 24  # of 255; compressed black is not quite zero
MIN_LIT_AREA = 0.15  # a frame, or a view, with less of its area lit than this says nothing about the border
MIN_LIT_FRAMES = 0.1  # a pixel belongs to the view when it is lit in this share of the frames


class FieldOfView:
    """The box around the scope's view in one video, learned from all the frames seen so far.

    A box found in each frame alone would jump whenever tissue at the edge falls into shadow.
    """

    def __init__(self) -> None:
        self._times_lit: NDArray[np.int32] | None = None
        self._frames = 0

    def crop(self, images: Sequence[NDArray[np.uint8]], height: int, width: int) -> NDArray[np.uint8]:
        """The views of the next RGB frames, [N, height, width, 3]. No view depends on a later frame."""
        views = []
        for image in images:
            self._observe(image)
            views.append(cv2.resize(image[self._box()], (width, height), interpolation=cv2.INTER_AREA))
        return np.stack(views)

    def _observe(self, image: NDArray[np.uint8]) -> None:
        # Red alone is enough: tissue and blood are red, and steel and smoke are grey.
        lit = image[..., 0] > BORDER_BRIGHTNESS
        if lit.mean() >= MIN_LIT_AREA:
            self._times_lit = lit.astype(np.int32) if self._times_lit is None else self._times_lit + lit
            self._frames += 1

    def _box(self) -> tuple[slice, slice]:
        whole_frame = slice(None), slice(None)
        if self._times_lit is None:
            return whole_frame
        view = (self._times_lit >= MIN_LIT_FRAMES * self._frames).astype(np.uint8)
        contours, _ = cv2.findContours(view, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        # The largest shape leaves out captions and logos on the border.
        left, top, width, height = cv2.boundingRect(max(contours, key=cv2.contourArea)) if contours else (0, 0, 0, 0)
        if width * height < MIN_LIT_AREA * view.size:
            return whole_frame
        return slice(top, top + height), slice(left, left + width)
