"""Whether a picture is more like the descriptions of the inside of a body, or those of the outside."""

from collections.abc import Callable
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.errors import InferenceError
from inference.features.field_of_view import BORDER_BRIGHTNESS
from inference.hub import HubModel
from inference.recording import Floats
from inference.screening import scene_descriptions as descriptions
from inference.screening.odds import CLEARLY_INSIDE, GREY_ALLOWANCE, PLAINLY_OUTSIDE
from inference.video.frames import Image

MODEL = HubModel(
    "scene model", "timm/vit_base_patch32_clip_224.openai", ("open_clip_model.safetensors", "tokenizer.json")
)
LOGIT_SCALE = 100  # the model's own
VIEW_SIZE = (224, 160)
MIDDLE, MIDDLE_SIZE = np.s_[10:150, 31:193], (192, 160)
MAX_GREY_TINT = 4  # of 255
VIEWS_PER_BATCH = 8
MIN_LIT = 0.1  # a row or column with less of it lit is border
MIN_VIEW = 0.4  # of the picture's height or width; anything less is a lamp in a dark scene

Views = NDArray[np.uint8]  # [N, height, width, 3]


def view_of(image: Image) -> Image:
    """Without the black bars around it, and at the size that the model takes."""
    lit = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) > BORDER_BRIGHTNESS / 2
    view = image[_lit_range(lit.mean(axis=1)), _lit_range(lit.mean(axis=0))]
    return np.asarray(cv2.resize(view, VIEW_SIZE, interpolation=cv2.INTER_AREA), np.uint8)


def odds_outside(views: Views) -> Floats:
    """Log odds. The model is loaded on first use, and stays loaded."""
    is_grey = np.array([_is_grey(view) for view in views])
    odds: Floats = _odds(views) - GREY_ALLOWANCE * is_grey
    # A scope's round border speaks for the inside wherever it points, so unclear views are judged without it too.
    if (unclear := (odds > CLEARLY_INSIDE) & (odds < PLAINLY_OUTSIDE) & ~is_grey).any():
        middles = np.array([cv2.resize(view[MIDDLE], MIDDLE_SIZE) for view in views[unclear]])
        odds[unclear] = (odds[unclear] + _odds(middles)) / 2
    return odds


def _odds(views: Views) -> Floats:
    embed, inside, outside = _loaded()
    pictures = LOGIT_SCALE * embed(views)
    odds = np.logaddexp.reduce(pictures @ outside.T, axis=1) - np.logaddexp.reduce(pictures @ inside.T, axis=1)
    if not np.isfinite(odds).all():  # which would otherwise pass for inside
        raise InferenceError(f"The {MODEL.role} gave no answer. Its files may be damaged.")
    return np.asarray(odds)


@cache
def _loaded() -> tuple[Callable[[Views], Floats], Floats, Floats]:
    from inference.screening.clip import Clip  # importing torch takes seconds, and most clips raise no question

    folder = MODEL.folder()
    try:
        clip = Clip(*(folder / file for file in MODEL.files))
    except Exception as error:  # the libraries raise many types, and each means the same to the user
        raise InferenceError(f"The {MODEL.role} in {folder} could not be loaded: {error}") from error
    return clip.embed_pictures, clip.embed_sentences(descriptions.INSIDE), clip.embed_sentences(descriptions.OUTSIDE)


def _is_grey(view: Image) -> bool:
    """Filmed without colour. A glaring or black picture has none either, but lacks the middle tones."""
    points = view[::8, ::8]
    return bool(np.ptp(points, axis=2).max() <= MAX_GREY_TINT and ((points > 32) & (points < 224)).mean() > 1 / 3)


def _lit_range(shares: Floats) -> slice:
    lit = np.flatnonzero(shares > MIN_LIT)
    return slice(lit[0], lit[-1] + 1) if len(lit) > MIN_VIEW * len(shares) else slice(None)
