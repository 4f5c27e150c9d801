"""Scoring the compact agents on whole cases that they did not learn from."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from inference.folds import split
from inference.forecast.compact.agents import CompactForecaster
from inference.forecast.compact.agents_fit import fit_compact
from inference.forecast.compact.frame_cues import has_frames
from inference.forecast.schedule import Schedule
from inference.forecast.scoring import Scoreboard
from inference.forecast.tree import Tree
from inference.parallel import in_parallel
from inference.progress import Progress, silent, within
from inference.recording import UNLABELLED, Recording

LABELS, FRAMES = "labels", "frames"


def variants(recordings: Sequence[Recording]) -> list[str]:
    """What the agents can go by. It takes a second case to learn how far frames can be trusted."""
    return [LABELS, FRAMES] if sum(map(has_frames, recordings)) > 1 else [LABELS]


def cross_validate(
    recordings: Sequence[Recording],
    tree: Tree,
    schedule: Schedule,
    *,
    max_folds: int,
    every: int = 1,
    seed: int = 0,
    progress: Progress = silent,
) -> Scoreboard:
    """Scores each of the `variants` on one in `every` labelled seconds."""
    board, folds, methods = Scoreboard(tree, schedule), split(recordings, max_folds), variants(recordings)
    fits = [(training, method) for training, _ in folds for method in methods]
    fitted = iter(fit_each(fits, tree, schedule, seed, within(progress, 0, 0.9)))
    for number, (training, held_out) in enumerate(folds):
        progress(0.9 + 0.1 * number / len(folds), "Scoring the forecaster")
        forecasters = {method: next(fitted) for method in methods}
        for case in held_out:
            moments = np.flatnonzero(case.labels != UNLABELLED)[::every]
            board.add(case, moments, {name: f.forecast(case, moments) for name, f in forecasters.items()}, training)
    return board


def fit_each(
    fits: Sequence[tuple[Sequence[Recording], str]], tree: Tree, schedule: Schedule, seed: int, progress: Progress
) -> list[CompactForecaster]:
    """A forecaster for each pair of training cases and variant."""

    def fit(recordings: Sequence[Recording], variant: str, share: Progress) -> CompactForecaster:
        return fit_compact(recordings, tree, schedule, with_frames=variant == FRAMES, seed=seed, progress=share)

    return in_parallel([partial(fit, *each) for each in fits], progress)
