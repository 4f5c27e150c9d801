"""Scoring what is too slow to run on every second, which is VLM agents and generation, on sampled moments."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from inference.forecast.baselines import labels_ahead
from inference.forecast.case_video import CaseVideo
from inference.forecast.closed_loop import Team
from inference.forecast.generation.generator import FrameGenerator
from inference.forecast.generation.image_scores import image_scores
from inference.forecast.generation.perceptual import Perception
from inference.forecast.loop import Image, at_horizons
from inference.forecast.scoring import Scoreboard, Scores
from inference.progress import Progress, silent
from inference.recording import Labels, Recording

DM, DM_WITH_VG = "dm", "dm_with_vg"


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


def score_generation(
    team: Team,
    generator: FrameGenerator,
    trials: Sequence[tuple[CaseVideo, Labels]],
    training: Sequence[Recording],
    progress: Progress = silent,
    perception: Perception | None = None,
) -> Scores:
    """For each horizon: DM against DM with VG, and the previews against repeating the current frame."""
    schedule, board = team.schedule, Scoreboard(team.tree, team.schedule)
    drawn: list[list[Image]] = []
    real = []
    for number, (case, moments) in enumerate(trials):
        alone, with_generation = [], []
        for done, second in enumerate(moments.tolist()):
            progress((number + done / len(moments)) / len(trials), f"Scoring previews on {case.recording.name}")
            results = [each for each in team.roll(case, second, generator) if each.step.end in schedule.horizons]
            alone.append(at_horizons(team.roll(case, second), schedule))
            with_generation.append(at_horizons(results, schedule))
            drawn.append([result.image for result in results if result.image is not None])
            real.append(case.frames([second + ahead for ahead in (0, *schedule.horizons)], generator.backbone.size))
        board.add(case.recording, moments, {DM: np.vstack(alone), DM_WITH_VG: np.vstack(with_generation)}, training)
    if not real:
        return {}
    previews, frames, closed = np.array(drawn), np.array(real), board.scores(DM_WITH_VG)["horizons"]
    scores = board.scores(DM)

    def judged(pictures: Image, column: int) -> Scores:
        truth = frames[:, column + 1]
        return image_scores(pictures, truth) | (perception.scores(pictures, truth) if perception else {})

    horizons = {
        horizon: {
            DM: row,
            DM_WITH_VG: closed[horizon],
            "previews": judged(previews[:, column], column),
            "repeated_frame": judged(frames[:, 0], column),
        }
        for column, (horizon, row) in enumerate(scores["horizons"].items())
    }
    return {"cases": scores["cases"], "moments": len(real), "horizons": horizons}
