"""Scores for forecasts, pooled over seconds, beside those of the trivial baselines on the same seconds."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inference.evaluation.metrics import calibration_error
from inference.forecast.answer_scoring import SMALLEST, AnswerBoard
from inference.forecast.baselines import labels_ahead, nothing_changes, transition_table
from inference.forecast.schedule import Schedule
from inference.forecast.tree import Tree
from inference.hierarchy import level_classes
from inference.recording import UNLABELLED, Floats, Labels, Recording

Scores = dict[str, Any]

NOTHING_CHANGES, TRANSITION_TABLE = "nothing_changes", "transition_table"


class Scoreboard:
    """Collects the forecasts of several methods for held-out cases."""

    def __init__(self, tree: Tree, schedule: Schedule) -> None:
        self._tree, self._horizons = tree, schedule.horizons
        self._classes = level_classes(tree.paths)
        self._cases: list[str] = []
        self._rows: dict[str, dict[int, list[dict[str, Any]]]] = defaultdict(lambda: defaultdict(list))
        self.answers: dict[str, AnswerBoard] = defaultdict(lambda: AnswerBoard(tree))
        self._table = lru_cache(maxsize=1)(self._count)  # a fold's cases come together, and share their table

    def add(
        self, case: Recording, moments: Labels, forecasts: dict[str, Floats], training: Sequence[Recording]
    ) -> None:
        """Each forecast is [moments, horizons, K]. The transition table learns from `training`."""
        size, states, table = len(self._tree.paths), case.labels[moments], self._table(*training)
        baselines = {NOTHING_CHANGES: nothing_changes(size, self._horizons)[states], TRANSITION_TABLE: table[states]}
        ahead = labels_ahead(case.labels, moments, self._horizons)
        self._cases.append(case.name)
        for method, forecast in (forecasts | baselines).items():
            for column, horizon in enumerate(self._horizons):
                if (known := ahead[:, column] != UNLABELLED).any():
                    row = self._judge(forecast[known, column], states[known], ahead[known, column])
                    self._rows[method][horizon].append(row)

    def scores(self, method: str) -> Scores:
        """Empty if there was nothing to score. `skill` is the share of the table's log loss that the method saves."""
        if not (horizons := self._horizon_scores(method)):
            return {}
        table, unchanged = self._horizon_scores(TRANSITION_TABLE), self._horizon_scores(NOTHING_CHANGES)
        for horizon, row in horizons.items():
            # "Nothing changes" makes one guess and is certain of it, so these two say nothing about it.
            row[NOTHING_CHANGES] = unchanged[horizon] | {"top3": None, "log_loss": None}
            row[TRANSITION_TABLE] = table[horizon]
        own_loss, table_loss = (sum(row["log_loss"] for row in rows.values()) for rows in (horizons, table))
        skill = 1 - own_loss / max(table_loss, SMALLEST)
        return {"cases": self._cases, "horizons": horizons, "skill": skill, **self.answers[method].scores()}

    def _count(self, *training: Recording) -> Floats:
        return transition_table([recording.labels for recording in training], len(self._tree.paths), self._horizons)

    def _horizon_scores(self, method: str) -> Scores:
        return {
            str(horizon): self._pool(**{name: np.concatenate([row[name] for row in rows]) for name in rows[0]})
            for horizon, rows in sorted(self._rows[method].items())
        }

    def _judge(self, forecast: Floats, states: Labels, truth: Labels) -> dict[str, Any]:
        chance = forecast[np.arange(len(truth)), truth]
        by_level = [(forecast @ np.eye(classes.max() + 1)[classes]).argmax(axis=1) for classes in self._classes]
        return {
            "truth": truth,
            "changed": truth != states,
            "chance": chance,
            "in_top3": (np.argsort(-forecast, axis=1, kind="stable")[:, :3] == truth[:, None]).any(axis=1),
            "confidence": forecast.max(axis=1),
            "guesses": np.stack([forecast.argmax(axis=1), *by_level], axis=1),
        }

    def _pool(self, truth: Any, changed: Any, chance: Any, in_top3: Any, confidence: Any, guesses: Any) -> Scores:
        def paper_scores(weights: Floats) -> Scores:
            truths = [truth, *self._classes[:, truth]]
            joint, *levels = (class_scores(*pair, weights) for pair in zip(truths, guesses.T, strict=True))
            return {"joint": joint, "levels": levels}

        # The paper tests on as many changes as stays. Weighting gives what sampling would, without the noise.
        share = changed.mean()
        return {
            "seconds": len(truth),
            "accuracy": float(np.mean(guesses[:, 0] == truth)),
            "top3": float(in_top3.mean()),
            "log_loss": float(-np.log(np.maximum(chance, SMALLEST), dtype=np.float64).mean()),
            "calibration_error": calibration_error(truth, guesses[:, 0], confidence),
            "all_seconds": paper_scores(np.ones(len(truth))),
            "balanced": paper_scores(np.where(changed, 1 - share, share)) if 0 < share < 1 else None,
        }


def class_scores(truth: Labels, guesses: Labels, weights: Floats) -> dict[str, float]:
    """Accuracy, and means over the classes that are in the truth or in the guesses."""
    size = max(truth.max(), guesses.max()) + 1
    agreed = np.bincount(truth, weights * (truth == guesses), size)
    actual, guessed = np.bincount(truth, weights, size), np.bincount(guesses, weights, size)

    def macro(totals: NDArray[Any]) -> float:
        return float(np.divide(agreed, totals, out=np.zeros(size), where=totals > 0)[actual + guessed > 0].mean())

    return {
        "accuracy": float(agreed.sum() / weights.sum()),
        "precision": macro(guessed),
        "recall": macro(actual),
        "f1": macro((actual + guessed) / 2),
        "jaccard": macro(actual + guessed - agreed),
    }
