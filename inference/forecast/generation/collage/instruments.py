"""The instruments in one frame: where each lies, and which way it points."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from inference.forecast.generation.collage.finder import Finder
from inference.forecast.generation.collage.masks import (
    SIZE,
    Mask,
    blurred,
    depth_in,
    grown,
    hull_of,
    points_of,
    resized,
    view_of,
)
from inference.forecast.loop import Image
from inference.recording import Floats

MAYBE = 0.27  # the chance above which a patch is taken along with surer neighbours
MIN_AREA, MAX_AREA = 0.008, 0.3  # of the picture; less is a glint or a clip, and more is the inside of a trocar
# Near the border a shaft is too dark to be found. What lies this far inside is continued outwards instead.
RIM = 36
STRAIGHT = 0.7  # what fills this much of its convex hull is one shaft
PIXELS = points_of(SIZE)


@dataclass(frozen=True, eq=False)
class Instrument:
    """One connected thing that is not tissue. It may also be a bag, or two instruments that touch."""

    chances: Floats  # that each patch is part of it
    view: Mask

    @cached_property
    def mask(self) -> Mask:
        return resized(self.chances, SIZE) > 0.5

    @cached_property
    def depth(self) -> Floats:
        return depth_in(self.view)

    @cached_property
    def ends(self) -> tuple[Floats, Floats]:
        """Its tip, and the end that is nearer to the border."""
        points = PIXELS[self.mask]
        along = points @ np.linalg.eigh(np.cov(points.T))[1][:, -1]
        ends = [along <= np.quantile(along, 0.03), along >= np.quantile(along, 0.97)]
        tip, base = sorted(ends, key=lambda end: -self.depth[self.mask][end].mean())
        return points[tip].mean(axis=0), points[base].mean(axis=0)

    @property
    def tip(self) -> Floats:
        return self.ends[0]

    @property
    def enters(self) -> bool:
        """Whether it comes in from outside the view."""
        return bool((self.depth[self.mask] < RIM).any())

    @property
    def solidity(self) -> float:
        """The share of its convex hull that it fills."""
        return float(self.mask.sum() / max(hull_of(self.mask).sum(), 1))

    @cached_property
    def extent(self) -> Mask:
        """All that it may cover, out to the border."""
        generous = self._straightened(resized(self.chances, SIZE) > MAYBE)
        return generous | (self.continued(generous) > 0.5)

    def continued(self, values: Floats | Mask, shift: Floats | int = 0) -> Floats:
        """A layer of its frame, moved by `shift`, with the shaft drawn out in perspective to beyond any border."""
        tip, base = self.ends
        vanishing_point = (tip + 0.1 * (base - tip)).astype(np.float32)
        rays = PIXELS - np.float32(shift) - vanishing_point
        x, y = vanishing_point.round().astype(int)
        core = self.depth > np.min([RIM, self.depth[y, x] / 2, np.quantile(self.depth[self.mask], 0.02) + 12])
        if self._fades_out:
            core &= (PIXELS - tip) @ (base - tip) < 0.88 * (base - tip) @ (base - tip)
        reach = np.zeros((*SIZE, 1), np.float32)
        for step in 0.5 ** np.arange(10, dtype=np.float32):  # bisects for the last point of each ray within the core
            further = np.minimum(reach + step, 1)
            is_inside = cv2.remap(core.view(np.uint8), vanishing_point + further * rays, None, cv2.INTER_NEAREST)
            reach = np.where(is_inside[..., None], further, reach)
        return np.asarray(cv2.remap(values.astype(np.float32), vanishing_point + reach * rays, None, cv2.INTER_LINEAR))

    def outline(self, image: Image) -> Mask:
        """To the pixel, by GrabCut."""
        kinds = np.array([cv2.GC_BGD, cv2.GC_PR_BGD, cv2.GC_PR_FGD, cv2.GC_FGD], np.uint8)
        guess = kinds[np.digitize(resized(self.chances, SIZE), [0.15, 0.55, 0.93])]
        guess[(guess == cv2.GC_FGD) & (depth_in(self.mask) < 12)] = cv2.GC_PR_FGD
        left, top, width, height = cv2.boundingRect(grown(self.mask, 40).astype(np.uint8))
        box = np.s_[top : top + height, left : left + width]
        if 0.02 < (guess[box] & 1).mean() < 0.98:
            cv2.setRNGSeed(0)
            inside, (tissue, steel) = guess[box].copy(), np.zeros((2, 1, 65))  # room for its two colour models
            cv2.grabCut(image[box].copy(), inside, (0, 0, width, height), tissue, steel, 2, cv2.GC_INIT_WITH_MASK)
            guess[box] = inside
        return self._straightened(blurred(guess & 1, 3) > 0.55)

    @property
    def _fades_out(self) -> bool:
        """Whether it is a shaft that ends in shadow, short of the border."""
        tip, base = self.ends
        x, y = base.round().astype(int)
        is_long = (base - tip) @ (base - tip) > 2 * self.mask.sum()
        return bool(is_long and 0.6 * RIM < self.depth[y, x] < 3 * RIM and self.solidity > STRAIGHT)

    def _straightened(self, mask: Mask) -> Mask:
        """A shaft has straight sides, so a bite out of it is a reflection of tissue. Jaws keep their shape."""
        tip, base = self.ends
        shaft = mask & ((PIXELS - tip) @ (base - tip) > 0.25 * (base - tip) @ (base - tip))
        hull = hull_of(shaft)
        return mask | hull if shaft.sum() > STRAIGHT * hull.sum() else mask


class Sight:
    """What the finder sees in a frame."""

    def __init__(self, image: Image, patches: Floats, chances: Floats) -> None:
        self.image, self.view, self.patches, self.chances = image, view_of(image), patches, chances
        count, parts = cv2.connectedComponents((self.chances > MAYBE).astype(np.uint8))
        self.instruments = [
            Instrument(self.chances * (grown(own, 1.5) & (own | (parts == 0))), self.view)
            for number in range(1, count)
            if MIN_AREA <= ((own := parts == number) & (self.chances > 0.55)).mean() <= MAX_AREA
        ]

    def evidence(self, instrument: Instrument, finder: Finder) -> Floats:
        """The chance of each name, going by that instrument alone."""
        return np.asarray(finder.name_chances(self.patches[instrument.chances > 0.5]).mean(axis=0))

    def tissue(self, around: Floats | None = None) -> Floats:
        """The mean patch of all the tissue, or of that around a point, as a unit vector."""
        weights = (1 - self.chances) * resized(self.view, self.chances.shape)
        if around is not None:
            weights = weights * self.nearness(around, 50)
        mean = np.tensordot(weights, self.patches, 2)
        return np.asarray(mean / np.linalg.norm(mean).clip(min=1e-6))

    def nearness(self, point: Floats, pixels: float) -> Floats:
        """Of each patch, from 1 down to 0."""
        return np.asarray(np.exp(-0.5 * ((points_of(self.chances.shape) - point) ** 2).sum(axis=-1) / pixels**2))
