"""Scoring forecasts that start from a causal pre-label, as they would have to during an operation."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from inference.forecast.baselines import nothing_changes, transition_table
from inference.forecast.compact.agents import CompactForecaster
from inference.forecast.hedging import hedged, hedged_answers
from inference.forecast.outcomes import Outcomes
from inference.forecast.schedule import Schedule
from inference.forecast.scoring import Scoreboard, Scores
from inference.forecast.tree import Tree
from inference.hierarchy import level_classes
from inference.recording import UNLABELLED, Floats, Labels, Recording, runs

# What a forecast starts from. The first two are the forecaster's, and the others are baselines from the same video.
FROM_TRUTH, FROM_VIDEO = "from_true_labels", "from_video"
TABLE, HEDGED_TABLE, UNCHANGED = "table", "hedged_table", "unchanged"


@dataclass(frozen=True, eq=False)
class Seen:
    """What a model that never learned from a case made of each of its seconds."""

    labels: Labels  # from the video up to then
    belief: Floats  # [T, K], likewise
    hindsight: Labels  # from the whole recording


class CausalScoreboard:
    """Every way of forecasting is scored on the same seconds: those with both video and a true label."""

    def __init__(self, tree: Tree, schedule: Schedule, seen: Callable[[str], Seen | None]) -> None:
        self._tree, self._schedule, self._seen = tree, schedule, seen
        self._boards: dict[str, Scoreboard] = defaultdict(lambda: Scoreboard(tree, schedule))
        self._times_left: dict[tuple[str, str], list[Floats]] = defaultdict(list)  # less the truth
        self._timelines: list[Labels] = []  # [3, T]: true, causal, and with hindsight

    def add(
        self,
        case: Recording,
        moments: Labels,
        forecasters: Mapping[str, CompactForecaster],
        training: Sequence[Recording],
    ) -> None:
        """The forecasters learned from `training`, which lacks this case."""
        if not (seen := self._seen(case.name)) or not len(moments := moments[seen.labels[moments] != UNLABELLED]):
            return
        timelines = np.stack([case.labels, seen.labels, seen.hindsight])
        self._timelines.append(timelines[:, (timelines != UNLABELLED).all(axis=0)])
        then, states, belief = (
            Recording(case.name, case.features, seen.labels),
            seen.labels[moments],
            seen.belief[moments],
        )
        size, horizons = len(self._tree.paths), self._schedule.horizons
        table = transition_table([each.labels for each in training], size, horizons)
        baselines = {
            TABLE: table[states],
            HEDGED_TABLE: np.tensordot(belief, table, 1),
            UNCHANGED: nothing_changes(size, horizons)[states],
        }
        left_s = Outcomes.of(case.labels, self._tree, moments).remaining_s[:, None]
        for name, model in forecasters.items():
            forecasts = {
                FROM_TRUTH: model.forecast(case, moments),
                FROM_VIDEO: hedged(model, model.forecast(then, moments), states, belief),
            }
            self._boards[name].add(case, moments, forecasts | baselines, training)
            assert model.usual
            for start, quantiles in {
                FROM_TRUTH: model.answers(case, moments).remaining_s,
                FROM_VIDEO: hedged_answers(model, model.answers(then, moments), states, belief).remaining_s,
                TABLE: model.usual.remaining_s[states],
            }.items():
                self._times_left[name, start].append(quantiles - left_s)

    def scores(self, name: str) -> Scores:
        """Of one of the forecasters. Empty if there was nothing to score."""
        starts = (FROM_TRUTH, FROM_VIDEO, TABLE, HEDGED_TABLE, UNCHANGED)
        by_start = {start: self._boards[name].scores(start).get("horizons", {}) for start in starts}
        if not by_start[FROM_VIDEO]:
            return {}
        return {
            "case_count": len(self._timelines),
            "prelabels": self._prelabel_scores(),
            "horizons": {
                horizon: {start: _headlines(start, rows[horizon]) for start, rows in by_start.items()}
                for horizon in by_start[FROM_VIDEO]
            },
            "remaining_s": {start: _time_scores(self._times_left[name, start]) for start in starts[:3]},
        }

    def _prelabel_scores(self) -> list[Scores]:
        """For each level, and last for the whole path. `segments` is how many there are for each true one."""
        classes = list(level_classes(self._tree.paths))
        rows = []
        for level in classes + [np.arange(len(self._tree.paths))] * (len(classes) > 1):
            truth, *guesses = level[np.hstack(self._timelines)]
            true_count, *counts = np.sum([[len(runs(level[row])[0]) for row in each] for each in self._timelines], 0)
            rows.append(
                {
                    kind: {"accuracy": float(np.mean(guess == truth)), "segments": float(count / true_count)}
                    for kind, guess, count in zip(("causal", "hindsight"), guesses, counts, strict=True)
                }
                | {"commonest": float(np.bincount(truth).max() / len(truth))}
            )
        return rows


def _headlines(start: str, row: Scores) -> Scores:
    """The guess that nothing changes is a certain one, so only its accuracy says anything."""
    return {name: row[name] for name in ("accuracy", *("top3", "log_loss", "calibration_error") * (start != UNCHANGED))}


def _time_scores(errors: list[Floats]) -> Scores:
    low, median, high = np.concatenate(errors).T
    return {"error": float(np.abs(median).mean()), "coverage": float(np.mean((low <= 0) & (high >= 0)))}
