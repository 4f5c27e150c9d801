"""Scoring what is too slow to run on every second, which is VLM agents and generation, on sampled moments."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from inference.forecast.baselines import labels_ahead
from inference.forecast.case_video import CaseVideo
from inference.forecast.closed_loop import Team
from inference.forecast.loop import at_horizons
from inference.forecast.scoring import Scoreboard
from inference.progress import Progress, silent
from inference.recording import Labels, Recording


def sample_moments(
    cases: Sequence[CaseVideo], horizons: Sequence[int], count: int, seed: int, *, balanced: bool
) -> Iterator[tuple[CaseVideo, Labels]]:
    """Seconds that are usable, as are their horizons. If `balanced`, the label at the last differs in half of them."""
    random = np.random.default_rng(seed)
    for case, share in zip(cases, np.array_split(range(count), len(cases)), strict=True):
        moments = np.flatnonzero(case.usable[: -horizons[-1]])
        moments = moments[case.usable[np.add.outer(moments, horizons)].all(axis=1)]
        now, then = labels_ahead(case.recording.labels, moments, [0, horizons[-1]]).T
        groups = [moments[now != then], moments[now == then]] if balanced else [moments]
        sizes = map(len, np.array_split(share, len(groups)))
        chosen = np.concatenate([random.permutation(group)[:size] for group, size in zip(groups, sizes, strict=True)])
        if len(chosen):
            yield case, np.sort(chosen)


def compare_teams(
    teams: Mapping[str, Team],
    trials: Sequence[tuple[CaseVideo, Labels]],
    training: Sequence[Recording],
    progress: Progress = silent,
) -> Scoreboard:
    """Each team on the same moments, without generation."""
    first = next(iter(teams.values()))
    board = Scoreboard(first.tree, first.schedule)
    for number, (case, moments) in enumerate(trials):
        forecasts: dict[str, list[np.ndarray]] = {name: [] for name in teams}
        for done, second in enumerate(moments.tolist()):
            progress((number + done / len(moments)) / len(trials), f"Scoring on {case.recording.name}")
            for name, team in teams.items():
                forecasts[name].append(at_horizons(team.roll(case, second), team.schedule))
        board.add(case.recording, moments, {name: np.vstack(rows) for name, rows in forecasts.items()}, training)
    return board
