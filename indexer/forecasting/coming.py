"""What comes next on each level, how soon, and how long is left; and what the timeline says of each."""

from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict

from indexer.forecasting.instant import InstantForecasts
from indexer.forecasting.levels import Levels, Step
from indexer.forecasting.seconds import CaseSeconds
from indexer.forecasting.so_far import Origin
from inference.forecast.outcomes import ENDS, Outcomes
from inference.recording import Floats, Labels

LIKELY = 3
# In a row, in place of the label that really came next.
CASE_ENDED, NOT_KNOWN = 0, -1


class Range(Struct):
    """In seconds. The truth should lie between `low` and `high` eight times in ten."""

    low: int
    median: int
    high: int


class NextStep(Step):
    probability: float


class Change(Struct):
    step: Step | None  # None if the case ended first
    after_s: int
    origin: Origin


class LevelOutlook(Struct):
    name: str
    now: Step
    next: list[NextStep]
    ends: float  # the chance that the case ends first
    change_s: Range
    actual: Change | None  # None if a long gap in the timeline comes first


class Coming:
    """For N rising moments. Steps are the nodes of `levels.tree`."""

    def __init__(self, forecasts: InstantForecasts, timeline: CaseSeconds, levels: Levels, moments: Labels) -> None:
        self.levels, tree, answers = levels, levels.tree, forecasts.answers(moments)
        self._now = tree.lineage[forecasts.seconds.classes(levels.label_ids)[moments]]
        chances = levels.translate(answers.next, forecasts.model.tree, forecasts.forecaster.label_ids)
        by_level = [chances[:, tree.nodes_of(level)] for level in range(tree.depth)]
        self._ends = np.stack([1 - each.sum(axis=1) for each in by_level], axis=1).clip(0, 1)
        # After a merge, what was a change may be none.
        np.put_along_axis(chances, self._now, 0, axis=1)
        self._likely = [tree.nodes_of(level).start + likeliest(each) for level, each in enumerate(by_level)]
        self._chances = [np.take_along_axis(chances, nodes, axis=1) for nodes in self._likely]
        own_levels = [*np.minimum(range(tree.depth - 1), answers.change_s.shape[1] - 1), -1]
        self._change_s, self._remaining_s = _whole(answers.change_s[:, own_levels]), _whole(answers.remaining_s)

        outcomes = Outcomes.of(timeline.classes(levels.label_ids), tree, moments)
        self._known = outcomes.known
        self._actual, self._after_s = np.where(self._known, outcomes.next, ENDS), outcomes.change_s
        self._checked = timeline.by_person[(moments[:, None] + outcomes.change_s).clip(max=timeline.count - 1)]

    def remaining_s(self, index: int) -> Range:
        return Range(*self._remaining_s[index].tolist())

    def outlooks(self, index: int) -> list[LevelOutlook]:
        return [self._outlook(index, level) for level in range(self.levels.tree.depth)]

    def rows(self) -> list[list[list[int]]]:
        """The same in few bytes: for each moment the time left, then a row for each level. See docs/forecasts.md."""
        label_ids = self.levels.label_of_node
        actual = np.where(self._known, np.where(self._actual == ENDS, CASE_ENDED, label_ids[self._actual]), NOT_KNOWN)
        heads = np.dstack([self._change_s, _whole(1000 * self._ends), actual, self._after_s, self._checked])
        by_level = [
            np.hstack(
                [heads[:, level], np.dstack([label_ids[nodes], _whole(1000 * chances)]).reshape(len(nodes), -1)]
            ).tolist()
            for level, (nodes, chances) in enumerate(zip(self._likely, self._chances, strict=True))
        ]
        return list(map(list, zip(self._remaining_s.tolist(), *by_level, strict=True)))

    def _outlook(self, index: int, level: int) -> LevelOutlook:
        likely = zip(map(self.levels.step, self._likely[level][index]), self._chances[level][index], strict=True)
        return LevelOutlook(
            name=self.levels.names[level],
            now=self.levels.step(self._now[index, level]),
            next=[NextStep(**asdict(step), probability=rounded(chance)) for step, chance in likely if chance],
            ends=rounded(self._ends[index, level]),
            change_s=Range(*self._change_s[index, level].tolist()),
            actual=self._change(index, level) if self._known[index, level] else None,
        )

    def _change(self, index: int, level: int) -> Change:
        node = self._actual[index, level]
        origin: Origin = "person" if self._checked[index, level] else "prelabel"
        return Change(None if node == ENDS else self.levels.step(node), int(self._after_s[index, level]), origin)


def likeliest(chances: Floats) -> Labels:
    return np.argsort(-chances, axis=-1, kind="stable")[..., :LIKELY]


def rounded(probability: Any) -> float:
    return round(float(probability), 4)


def _whole(numbers: Floats) -> Labels:
    return np.rint(numbers).astype(int)
