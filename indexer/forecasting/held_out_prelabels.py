"""What forecasts "as it looked then" start from when they are scored."""

from collections.abc import Iterable, Sequence

import numpy as np

from annotations.segments import SECOND
from indexer.features.grid import SampleGrid
from indexer.features.label_classes import classes_by_label
from indexer.forecasting.causal import rows_at_seconds
from indexer.forecasting.corpus import Corpus
from indexer.forecasting.seconds import CaseSeconds
from inference.evaluation.scoring import DecodedCase
from inference.forecast.causal_scoring import (
    CausalScoreboard,
    Seen,
)
from inference.forecast.schedule import Schedule
from inference.recording import UNLABELLED


class HeldOutPrelabels:
    """Cases as decoded by classifiers that did not learn from them."""

    def __init__(self, cases: Iterable[DecodedCase], label_ids: Sequence[int], interval_us: int) -> None:
        self._cases, self._label_ids, self._interval_us = {case.name: case for case in cases}, label_ids, interval_us

    def scoreboard(self, corpus: Corpus, schedule: Schedule) -> CausalScoreboard:
        return CausalScoreboard(
            corpus.tree, schedule, lambda name: self._seen(corpus.seconds_of(name), corpus.label_ids)
        )

    def _seen(self, seconds: CaseSeconds, label_ids: Sequence[int]) -> Seen | None:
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


NO_PRELABELS = HeldOutPrelabels([], [], SECOND)
