"""Judging all of a video's frames while asking a slow judge about few: one answers for those that look like it."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from inference.recording import Floats, runs
from inference.screening.odds import DOUBTFUL, OUTSIDE, is_plain

# The cosine distance between features within which a plain answer holds. A doubtful one holds for near copies only.
REACH = 0.14
DOUBTFUL_REACH = 0.04
FRAMES_PER_ROUND = 2048  # every pair of them is compared

Ask = Callable[[NDArray[np.intp]], Floats]  # from the numbers of frames to their log odds of being outside


def odds_of_frames(features: Floats, ask: Ask) -> Floats:
    """The log odds that each frame is outside. Nothing limits the questions, so a varied video only takes longer."""
    rounds = np.array_split(np.arange(len(features)), -(-len(features) // FRAMES_PER_ROUND))
    return np.concatenate([_odds(features[frames], frames, ask) for frames in rounds])


def outside_runs(odds: Floats) -> list[tuple[int, int]]:
    """Frames that are outside, with the doubtful ones that adjoin them."""
    suspect, starts, ends = runs((odds > DOUBTFUL).astype(int))
    found = zip(starts[suspect == 1].tolist(), ends[suspect == 1].tolist(), strict=True)
    return [(start, end) for start, end in found if odds[start:end].max() > OUTSIDE]


def _odds(features: Floats, frames: NDArray[np.intp], ask: Ask) -> Floats:
    unit = features.astype(np.float32)
    unit /= np.linalg.norm(unit, axis=1, keepdims=True) + 1e-12
    distances = 1 - unit @ unit.T
    np.fill_diagonal(distances, 0)
    odds, asked = np.full(len(unit), np.nan), np.zeros(len(unit), bool)
    while len(chosen := _next_questions(distances, _doubting_the_lonely(distances, odds), asked)):
        odds[chosen], asked[chosen] = ask(frames[chosen]), True
        reach = np.where(is_plain(odds[asked]), REACH, DOUBTFUL_REACH)
        answers = np.where(distances[:, asked] < reach, odds[asked], np.nan)
        odds[~asked] = np.fmax.reduce(answers, axis=1)[~asked]  # where answers differ, the more suspicious holds
    return _doubting_the_lonely(distances, odds)


def _doubting_the_lonely(distances: Floats, odds: Floats) -> Floats:
    """A frame that looks like no other that is inside is at least doubtful, whatever the answer."""
    inside = odds < DOUBTFUL
    is_lonely = inside & ((distances[:, inside] < REACH).sum(axis=1) == 1)
    return np.where(is_lonely, (DOUBTFUL + OUTSIDE) / 2, odds)


def _next_questions(distances: Floats, odds: Floats, asked: NDArray[np.bool_]) -> NDArray[np.intp]:
    if len(unknown := np.flatnonzero(np.isnan(odds))):
        return unknown[_representatives(distances[np.ix_(unknown, unknown)] < REACH)]
    # The frames on either side of a stretch are the likeliest to be misjudged, so they answer for themselves.
    beside = [frame for start, end in outside_runs(odds) for frame in (start - 1, end) if 0 <= frame < len(odds)]
    return np.setdiff1d(np.array(beside, np.intp), np.flatnonzero(asked))


def _representatives(alike: NDArray[np.bool_]) -> list[int]:
    """Few frames, such that every frame is like one of them."""
    chosen, left, gains = [], np.ones(len(alike), bool), alike.sum(axis=1)
    while left.any():
        chosen.append(best := int((gains * left).argmax()))
        gains -= alike[:, alike[best] & left].sum(axis=1)
        left &= ~alike[best]
    return chosen
