"""Compact agents at work on a stretch of a case. What lies before the stretch is only summed up."""

import numpy as np

from indexer.forecasting import choosing
from indexer.forecasting.seconds import CaseSeconds
from indexer.models import Forecaster
from inference.forecast.answers import Answers
from inference.forecast.compact.frame_cues import GLANCE_SECONDS, Earlier
from inference.recording import UNLABELLED, Floats, Labels, Recording


class InstantForecasts:
    def __init__(self, seconds: CaseSeconds, forecaster: Forecaster) -> None:
        self.seconds, self.forecaster = seconds, forecaster
        self.model = choosing.load_compact(forecaster.folder)
        self._labels = seconds.classes(forecaster.label_ids)
        spec = choosing.spec_of(forecaster)
        self.parts = seconds.part_features(spec) if spec else []

    def moments(self, start: int, end: int) -> Labels:
        """The seconds between these whose label the forecaster knows."""
        return start + np.flatnonzero(self._labels[start:end] != UNLABELLED)

    def forecast(self, moments: Labels, *, first_horizon_only: bool = False) -> Floats:
        """[N, horizons, K], for one or more rising moments."""
        model = self.model.to_first_horizon() if first_horizon_only else self.model
        recording, earlier = self._up_to(moments)
        return model.forecast(recording, moments, earlier)

    def answers(self, moments: Labels) -> Answers:
        recording, earlier = self._up_to(moments)
        return self.model.answers(recording, moments, earlier)

    def _up_to(self, moments: Labels) -> tuple[Recording, Earlier]:
        first, end = max(int(moments[0]) - GLANCE_SECONDS, 0), int(moments[-1]) + 1
        features = self.seconds.features(self.parts, first, end)
        sums = [part.summed(first) for part in self.parts if part.seconds.start < first]
        total = sum((each for each, _ in sums), np.zeros(features.shape[1], np.float32))
        earlier = Earlier(first, total, sum(seen for _, seen in sums))
        return Recording(self.seconds.case.name, features, self._labels[:end]), earlier
