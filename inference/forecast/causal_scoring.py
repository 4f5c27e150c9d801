"""Scoring forecasts that start from a causal pre-label, as they would have to during an operation."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from inference.forecast.baselines import nothing_changes
from inference.forecast.compact.agents import CompactForecaster
from inference.forecast.hedging import hedged, hedged_answers
from inference.forecast.outcomes import last_moments
from inference.forecast.schedule import Schedule
from inference.forecast.scoring import Scoreboard, Scores
from inference.forecast.starts import FROM_TRUTH, FROM_VIDEO, HEDGED_TABLE, STARTS, TABLE, UNCHANGED
from inference.forecast.tree import Tree
from inference.hierarchy import level_classes
from inference.recording import UNLABELLED, Floats, Labels, Recording, runs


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
        asked = np.union1d(moments, last_moments(case.labels))
        asked = asked[seen.labels[asked] != UNLABELLED]
        states, belief, scored = seen.labels[asked], seen.belief[asked], np.isin(asked, moments)
        then = Recording(case.name, case.features, seen.labels)  # without the events, which people marked afterwards
        for name, model in forecasters.items():
            assert model.table is not None
            (true_forecast, true_answers), (forecast, answers) = model.both(case, asked), model.both(then, asked)
            forecasts = {
                FROM_TRUTH: true_forecast,
                FROM_VIDEO: hedged(model, forecast, states, belief),
                HEDGED_TABLE: np.tensordot(belief, model.table, 1),
                TABLE: model.table[states],
                UNCHANGED: nothing_changes(len(self._tree.paths), self._schedule.horizons)[states],
            }
            board, usual = self._boards[name], model.usual_for(states)
            board.add(case, moments, {start: each[scored] for start, each in forecasts.items()}, training)
            for start, each in {
                FROM_TRUTH: true_answers,
                FROM_VIDEO: hedged_answers(model, answers, states, belief),
                TABLE: usual,
            }.items():
                board.answers[start].add(case.labels, asked, moments, each, usual)

    def scores(self, name: str) -> Scores:
        """Of one of the forecasters. Empty if there was nothing to score."""
        by_start = {start: self._boards[name].scores(start) for start in STARTS}
        if not by_start[FROM_VIDEO]:
            return {}
        starts = {start: _headlines(start, scores) for start, scores in by_start.items()}
        return {"case_count": len(self._timelines), "prelabels": self._prelabel_scores(), **starts}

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


def _headlines(start: str, scores: Scores) -> Scores:
    """The guess that nothing changes is a certain one, so only its accuracy says anything."""
    names = ["accuracy"] if start == UNCHANGED else ["accuracy", "top3", "log_loss", "calibration_error"]
    headlines: Scores = {
        "horizons": {key: {name: row[name] for name in names} for key, row in scores["horizons"].items()}
    }
    if "next" in scores:
        headlines["next"] = [level and level["accuracy"] for level in scores["next"]]
        headlines["remaining_s"] = {name: scores["remaining_s"][name] for name in ("mean_error", "coverage")}
    return headlines
