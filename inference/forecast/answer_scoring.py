"""Scores for what comes next, how soon and how long is left, beside those of the usual answers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from inference.forecast.answers import Answers
from inference.forecast.outcomes import ENDS, Outcomes
from inference.forecast.tree import Tree
from inference.recording import Floats, Labels

Scores = dict[str, Any]

SMALLEST = 1e-12


class AnswerBoard:
    """Collects one method's answers for held-out cases."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._rows: list[dict[str, Any]] = []

    def add(self, labels: Labels, moments: Labels, timed: Labels, answers: Answers, usual: Answers) -> None:
        """What comes next is scored at the moments just before a change, and times at those that are `timed`."""
        truth, is_timed = Outcomes.of(labels, self._tree, moments), np.isin(moments, timed)
        self._rows.append({"own": self._judge(answers, truth, is_timed), "usual": self._judge(usual, truth, is_timed)})

    def scores(self) -> Scores:
        """`next` and `change_s` have an entry for each level, which is None if that level never changed."""
        if not self._rows:
            return {}

        def pooled(*question: str | int) -> Scores | None:
            own, usual = (
                {
                    name: np.concatenate([row[who][question][name] for row in self._rows])
                    for name in self._rows[0][who][question]
                }
                for who in ("own", "usual")
            )
            if not (count := len(next(iter(own.values())))):
                return None
            return {"moments": count, **_means(own), "usual": _means(usual)}

        levels = range(self._tree.depth)
        return {
            "next": [pooled("next", level) for level in levels],
            "change_s": [pooled("change_s", level) for level in levels],
            "remaining_s": pooled("remaining_s"),
        }

    def _judge(
        self, answers: Answers, truth: Outcomes, is_timed: NDArray[np.bool_]
    ) -> dict[tuple[str | int, ...], Scores]:
        rows: dict[tuple[str | int, ...], Scores] = {}
        for level in range(self._tree.depth):
            nodes, changes = self._tree.nodes_of(level), truth.imminent[:, level] & (truth.next[:, level] != ENDS)
            rows["next", level] = _choices(answers.next[changes, nodes], truth.next[changes, level] - nodes.start)
            known = is_timed & truth.known[:, level]
            rows["change_s", level] = _times(answers.change_s[known, level], truth.change_s[known, level])
        return rows | {("remaining_s",): _times(answers.remaining_s[is_timed], truth.remaining_s[is_timed])}


def _choices(chances: Floats, truth: Labels) -> Scores:
    hits = np.argsort(-chances, axis=1, kind="stable") == truth[:, None]
    loss = -np.log(chances[np.arange(len(truth)), truth].clip(min=SMALLEST))
    return {"accuracy": hits[:, 0], "top3": hits[:, :3].any(axis=1), "log_loss": loss}


def _times(quantiles: Floats, truth: Labels) -> Scores:
    low, median, high = quantiles.T
    return {"mean_error": np.abs(median - truth), "coverage": (low <= truth) & (truth <= high), "width": high - low}


def _means(columns: Scores) -> Scores:
    return {name: float(np.mean(column, dtype=np.float64)) for name, column in columns.items()}
