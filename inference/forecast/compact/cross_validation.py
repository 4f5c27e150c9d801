"""Scoring the compact agents on whole cases that they did not learn from."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from inference.folds import split
from inference.forecast.compact.agents import CompactForecaster
from inference.forecast.compact.agents_fit import fit_compact
from inference.forecast.compact.blend import Blend
from inference.forecast.compact.blend_fit import Trial, fit_blend, try_out
from inference.forecast.compact.frame_cues import has_frames
from inference.forecast.outcomes import last_moments
from inference.forecast.schedule import Schedule
from inference.forecast.scoring import Scoreboard
from inference.forecast.tree import Tree
from inference.parallel import in_parallel
from inference.progress import Progress, silent, within
from inference.recording import UNLABELLED, Labels, Recording

LABELS, FRAMES = "labels", "frames"
TRIAL_MOMENTS, FEWEST_PER_CASE = 5000, 30  # on which the blend is fitted

# Is told of a held-out case, its scored moments, the forecasters that never saw it, and the cases that they did see.
OnHeldOut = Callable[[Recording, Labels, dict[str, CompactForecaster], Sequence[Recording]], None]


def variants(recordings: Sequence[Recording]) -> list[str]:
    """What the agents can go by. It takes a second case to learn how far frames can be trusted."""
    return [LABELS, FRAMES] if sum(map(has_frames, recordings)) > 1 else [LABELS]


class Validation(Scoreboard):
    """Also holds, for each variant, the blend that all the held-out cases together ask for."""

    blends: dict[str, Blend]


def cross_validate(
    recordings: Sequence[Recording],
    tree: Tree,
    schedule: Schedule,
    *,
    max_folds: int,
    every: int = 1,
    brief: bool = False,
    seed: int = 0,
    progress: Progress = silent,
    on_held_out: OnHeldOut | None = None,
) -> Validation:
    """Scores each of the `variants` on one in `every` labelled seconds, and just before every change."""
    board, folds, methods = Validation(tree, schedule), split(recordings, max_folds), variants(recordings)
    fits = [(training, method) for training, _ in folds for method in methods]
    fitted = iter(fit_each(fits, tree, schedule, seed, within(progress, 0, 0.9), brief=brief))
    teams = [{method: next(fitted) for method in methods} for _ in folds]
    count = max(TRIAL_MOMENTS // len(recordings), FEWEST_PER_CASE)
    trials: dict[str, dict[Recording, Trial]] = {method: {} for method in methods}
    for team, (_, held_out) in zip(teams, folds, strict=True):
        for method, model in team.items():
            trials[method] |= {case: try_out(model, case, count) for case in held_out}

    def blend(method: str, cases: Iterable[Recording]) -> Blend:
        return fit_blend([trials[method][case] for case in cases], len(schedule.horizons), tree.depth)

    board.blends = {method: blend(method, trials[method]) for method in methods}
    for number, (training, held_out) in enumerate(folds):
        progress(0.9 + 0.1 * number / len(folds), "Scoring the forecaster")
        # A fold's own cases have no say in the blend that it is scored with.
        forecasters = {method: model.with_blend(blend(method, training)) for method, model in teams[number].items()}
        for case in held_out:
            moments = np.flatnonzero(case.labels != UNLABELLED)[::every]
            _score(board, case, moments, forecasters, training)
            if on_held_out:
                on_held_out(case, moments, forecasters, training)
    return board


def _score(
    board: Scoreboard,
    case: Recording,
    moments: Labels,
    forecasters: dict[str, CompactForecaster],
    training: Sequence[Recording],
) -> None:
    asked, forecasts = np.union1d(moments, last_moments(case.labels)), {}
    for method, model in forecasters.items():
        forecast, answers = model.both(case, asked)
        forecasts[method] = forecast[np.isin(asked, moments)]
        board.answers[method].add(case.labels, asked, moments, answers, model.usual_for(case.labels[asked]))
    board.add(case, moments, forecasts, training)


def fit_each(
    fits: Sequence[tuple[Sequence[Recording], str]],
    tree: Tree,
    schedule: Schedule,
    seed: int,
    progress: Progress,
    *,
    brief: bool = False,
) -> list[CompactForecaster]:
    """A forecaster for each pair of training cases and variant."""

    def fit(recordings: Sequence[Recording], variant: str, share: Progress) -> CompactForecaster:
        return fit_compact(
            recordings, tree, schedule, with_frames=variant == FRAMES, brief=brief, seed=seed, progress=share
        )

    return in_parallel([partial(fit, *each) for each in fits], progress)
