"""Finding instruments, and what they say about the label, without anybody having outlined one.

DINOv2's patch tokens tell tissue from everything else along their few strongest directions. Colour says roughly which
side is which, since tissue is red and instruments are not, and a linear probe then sharpens its own answers.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_dilation
from scipy.special import expit, softmax

from inference.features.encoder import load_encoder
from inference.forecast.generation.collage.masks import BLACK, Mask, resized, view_of
from inference.forecast.loop import Image
from inference.recording import Floats, Labels

ENCODED_SIZE = (196, 350)
DIRECTIONS = 96
# With many directions at once, the probe would learn colour itself, and take pale tissue and glints for steel.
DIRECTIONS_BY_ROUND = (6, 6, 24, DIRECTIONS)
GREY, REDDISH = 0.3, 0.8  # as shares of the frame's usual redness
TOKEN_LENGTH = 20
MAX_ROWS = 30_000


def encode(encoder_name: str, images: Sequence[Image]) -> Floats:
    """[N, rows, columns, width]"""
    encoder = load_encoder(encoder_name, *ENCODED_SIZE)
    small = np.stack([resized(image, (encoder.height, encoder.width)) for image in images]).astype(np.uint8)
    tokens = encoder.encode_patches(small)
    return np.asarray(TOKEN_LENGTH * tokens / np.linalg.norm(tokens, axis=-1, keepdims=True))


@dataclass(frozen=True, eq=False)
class Finder:
    """Each field is a linear map, whose last row is its bias."""

    projection: Floats  # from a token to its strongest directions
    instrument: Floats  # from those to the logit that the patch is not tissue
    names: Floats  # and, where it is not, to a logit for each name

    @classmethod
    def fit(cls, images: Sequence[Image], tokens: Floats) -> Self:
        """It knows no names yet."""
        rows = _thinned(tokens.reshape(-1, tokens.shape[-1]))
        directions = np.linalg.eigh(np.cov(rows.T))[1][:, ::-1][:, :DIRECTIONS]
        projection = np.vstack([directions, -rows.mean(axis=0) @ directions]).astype(np.float32)
        return cls(projection, _instrument_probe(images, _applied(projection, tokens)), np.zeros(0))

    def naming(self, patches: Floats, names: Labels, count: int) -> Self:
        """One that has learned from frames with these names. Each patch of an instrument takes its frame's."""
        found = self.instrument_chances(patches) > 0.5
        of_patch = np.broadcast_to(names[:, None, None], found.shape)
        return replace(self, names=_probe(patches[found], of_patch[found], count, strength=0.002))

    def patches(self, tokens: Floats) -> Floats:
        return _applied(self.projection, tokens)

    def instrument_chances(self, patches: Floats, image: Image | None = None) -> Floats:
        """Given its image, grey counts too. That finds more blurred shafts, and more glare."""
        grey = 0 if image is None else (1 - _redness(image, patches.shape[:2]) / (2 * GREY)).clip(0, 1)
        # A probe that has learned from its own answers is too sure of them.
        return np.asarray(expit(_applied(self.instrument, patches)[..., 1] / 2 + 2 * grey))

    def name_chances(self, patches: Floats) -> Floats:
        """As if all names were equally common. What comes with many, such as a grasper, speaks for none."""
        return np.asarray(softmax(_applied(self.names, patches), axis=-1))


def _instrument_probe(images: Sequence[Image], patches: Floats) -> Floats:
    redness = np.stack([_redness(image, patches.shape[1:3]) for image in images])
    # A shaft runs on into the border, so the patches along it are examples of neither kind.
    in_view = np.stack([resized(view_of(image), patches.shape[1:3]) for image in images])
    is_clear = (in_view < 0.05) | (in_view > 0.95)
    found, is_example = redness < GREY, is_clear
    for count in DIRECTIONS_BY_ROUND:
        probe = np.zeros((patches.shape[-1] + 1, 2), np.float32)
        fitted = _probe(patches[is_example][:, :count], found[is_example].astype(int), 2, strength=0.1, weights=(1, 2))
        probe[: len(fitted) - 1], probe[-1] = fitted[:-1], fitted[-1]
        logits = _applied(probe, patches)[..., 1]
        found = logits > 0
        is_example = is_clear & ((found & (redness < REDDISH)) | (~_with_neighbours(found) & (logits < -1)))
    return probe


def _redness(image: Image, grid: tuple[int, ...]) -> Floats:
    """Of each patch, against the frame's median. Black has no colour, and counts as usual."""
    colours = resized(image, grid)
    is_lit = colours.max(axis=-1) > 2 * BLACK
    redness = (colours[..., 0] - colours[..., 1:].mean(axis=-1)) / (colours.sum(axis=-1) + 30)
    usual = np.median(redness[is_lit]) if is_lit.any() else 0
    return np.where(is_lit, redness / max(usual, 0.02), 1)


def _with_neighbours(found: Mask) -> Mask:
    return np.asarray(binary_dilation(found, np.ones((1, 3, 3))))


def _probe(rows: Floats, classes: Labels, count: int, *, strength: float, weights: Sequence[int] = ()) -> Floats:
    """Logistic regression. Without weights all classes count equally. One that has no example is never the answer."""
    from sklearn.linear_model import LogisticRegression  # only training waits for this import

    rows, classes = _thinned(rows), _thinned(classes)
    probe, present = np.zeros((rows.shape[1] + 1, count), np.float32), np.unique(classes)
    probe[-1] = np.where(np.isin(np.arange(count), present), 0, -20)
    if len(present) > 1:
        model = LogisticRegression(
            C=strength, class_weight=dict(enumerate(weights)) or "balanced", tol=2e-3, max_iter=500
        )
        model.fit(rows, classes)
        probe[:, present[-len(model.coef_) :]] = np.vstack([model.coef_.T, model.intercept_])
    return probe


def _thinned(rows: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(rows[np.linspace(0, len(rows) - 1, min(len(rows), MAX_ROWS)).astype(int)])


def _applied(linear: Floats, rows: Floats) -> Floats:
    return np.asarray(rows @ linear[:-1] + linear[-1])
