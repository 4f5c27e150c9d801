"""Real frames that show a label's instrument well, and putting that instrument into another frame."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.forecast.generation.collage.instruments import PIXELS, Instrument, Sight
from inference.forecast.generation.collage.masks import SIZE, Mask, blurred, grown, mixed, resized, spread, view_of
from inference.forecast.generation.protocol import Source
from inference.forecast.loop import Image
from inference.recording import Floats

JAWS = 45  # how far they reach from the tip


@dataclass(frozen=True, eq=False)
class Precedent:
    case: int
    second: int
    state: int
    quality: float  # how plainly and wholly it shows the instrument, from 0 to 1
    jpeg: NDArray[np.uint8]
    chances: Floats  # that each patch is part of the instrument
    scene: Floats  # the frame's tissue
    site: Floats  # the tissue at the tip

    @classmethod
    def of(cls, source: Source, state: int, sight: Sight, instrument: Instrument, quality: float) -> Self:
        jpeg = np.asarray(cv2.imencode(".jpg", sight.image[..., ::-1])[1])
        scene, site = sight.tissue(), sight.tissue(instrument.tip)
        return cls(source.case, source.second, state, quality, jpeg, instrument.chances, scene, site)

    @cached_property
    def image(self) -> Image:
        return np.asarray(cv2.imdecode(self.jpeg, cv2.IMREAD_COLOR_RGB))

    @cached_property
    def instrument(self) -> Instrument:
        return Instrument(self.chances, view_of(self.image))

    def pasted(self, image: Image, view: Mask, sight: Sight, tip: Floats) -> Image:
        """With its tip at that point, and in the light of the frame that `sight` is of."""
        instrument, shift = self.instrument, tip - self.instrument.tip
        body = blurred(instrument.outline(self.image), 1.5)
        # Jaws are too thin to outline, so they bring the tissue between them along.
        at_tip = np.exp(-0.5 * ((PIXELS - instrument.tip) ** 2).sum(axis=-1) / JAWS**2)
        jaws = (1.6 * at_tip * blurred(resized(self.chances, SIZE) > 0.35, 4)).clip(max=1)
        layers = instrument.continued(np.dstack([self.image, body, jaws]), shift)
        colours, body, jaws = layers[..., :3], layers[..., 3], layers[..., 4]

        around = grown(body + jaws > 0.3, 30) & (body + jaws < 0.3) & view
        lighting = spread(np.log((image + np.float32(16)) / (colours + 16)), around)
        # Steel takes on some of the scene's brightness, and a little of its colour. The tissue takes on all.
        overall = np.log(
            (_mean_colour(sight.image, sight.view) + 16) / (_mean_colour(self.image, instrument.view) + 16)
        )
        on_steel = 0.15 * overall + 0.15 * overall.mean()
        gain = np.exp(on_steel + 0.6 * (1 - body[..., None]) * (lighting - on_steel))
        return mixed(image, (colours + 16) * gain - 16, np.maximum(body, jaws) * blurred(view, 2))


def _mean_colour(image: Image, view: Mask) -> Floats:
    return np.array(cv2.mean(image, view.astype(np.uint8))[:3], np.float32)
