"""Forecasts "as it looked then" on held-out cases: what they start from, and their scores as tables."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from annotations.taxonomy.paths import LEVEL_NAMES
from indexer.features.grid import SampleGrid
from indexer.features.label_classes import classes_by_label
from indexer.forecasting.causal import rows_at_seconds
from indexer.forecasting.seconds import CaseSeconds
from inference.evaluation.scoring import DecodedCase
from inference.forecast.causal_scoring import FROM_TRUTH, FROM_VIDEO, HEDGED_TABLE, TABLE, UNCHANGED, Seen
from inference.recording import UNLABELLED

STARTS = {
    FROM_TRUTH: "Forecaster, from true labels",
    FROM_VIDEO: "Forecaster, from the video so far",
    HEDGED_TABLE: "Transition table, from the model's chances",
    TABLE: "Transition table, from the model's label",
    UNCHANGED: "Nothing changes, from the model's label",
}
PRELABELS = {"causal": "From the video so far", "hindsight": "From the whole recording"}


class HeldOutPrelabels:
    """Cases as decoded by classifiers that did not learn from them."""

    def __init__(self, cases: Iterable[DecodedCase], label_ids: Sequence[int], interval_us: int) -> None:
        self._cases, self._label_ids, self._interval_us = {case.name: case for case in cases}, label_ids, interval_us

    def seen(self, seconds: CaseSeconds, label_ids: Sequence[int]) -> Seen | None:
        """For a forecaster with these labels. None without video, or if the parts have changed meanwhile."""
        if not (seconds.videos and (case := self._cases.get(seconds.case.name)) and case.causal):
            return None
        grid = SampleGrid({video.pk: seconds.layout.durations[video.pk] for video in seconds.videos}, self._interval_us)
        if len(grid) != len(case.truth):
            return None
        classes, rows = classes_by_label(label_ids, seconds.taxonomy), rows_at_seconds(seconds, grid)
        places = np.array([classes.get(seconds.taxonomy.resolve(each), UNLABELLED) for each in self._label_ids])
        # With hindsight, a second has the label of the sample that covers it, which is the next to be seen.
        causal, hindsight = (
            np.where(rows == UNLABELLED, UNLABELLED, places[decoding.predicted.take(rows, mode="clip")])
            for decoding in (case.causal, case.decoding)
        )
        is_place = places[case.causal.paths, None] == np.arange(len(label_ids))
        return Seen(causal, case.causal.posterior[rows].astype(np.float32) @ is_place, hindsight)


@dataclass(frozen=True)
class Table:
    title: str
    headings: list[str]
    rows: list[tuple[str, list[str]]]

    def __str__(self) -> str:
        lines = [(self.title, self.headings), *self.rows]
        width = max(len(name) for name, _ in lines)
        widths = [max(len(cells[column]) for _, cells in lines) + 2 for column in range(len(self.headings))]
        return "\n".join(name.ljust(width) + "".join(map(str.rjust, cells, widths)) for name, cells in lines)


def tables(scores: dict[str, Any]) -> list[Table]:
    """For a page or a terminal, from `CausalScoreboard.scores`."""
    by_horizon, levels = scores["horizons"], scores["prelabels"]
    names = [*LEVEL_NAMES[: len(levels) - 1], "Whole label"]

    def forecasts(title: str, score: str) -> Table:
        rows = [
            (name, [f"{row[start][score]:.3f}" for row in by_horizon.values()])
            for start, name in STARTS.items()
            if score == "accuracy" or start != UNCHANGED
        ]
        return Table(title, [f"{horizon} s" for horizon in by_horizon], rows)

    prelabels = [
        (name, [*(f"{level[kind]['accuracy']:.3f}" for level in levels), f"{levels[-1][kind]['segments']:.1f}"])
        for kind, name in PRELABELS.items()
    ]
    commonest = ("Always the commonest label", [*(f"{level['commonest']:.3f}" for level in levels), ""])
    times = [
        (STARTS[start], [f"{row['error'] / 60:.1f} min", f"{row['coverage']:.0%}"])
        for start in STARTS
        if (row := scores["remaining_s"].get(start))
    ]
    return [
        Table("Accuracy of the pre-label", [*names, "Segments per true one"], [*prelabels, commonest]),
        forecasts("Accuracy of the forecast", "accuracy"),
        forecasts("Log loss of the forecast", "log_loss"),
        Table("Time left", ["Mean error", "In the 80% range"], times),
    ]


def describe(scores: dict[str, Any]) -> str:
    return "\n\n".join(
        [f"As it looked then. Held-out cases with video: {scores['case_count']}.", *map(str, tables(scores))]
    )
