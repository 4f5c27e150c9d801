"""Compact agents at work on a stretch of a case. What lies before the stretch is only summed up."""

import numpy as np

from indexer.forecasting import choosing
from indexer.forecasting.seconds import CaseSeconds
from indexer.forecasting.so_far import SecondsSoFar
from indexer.models import Forecaster
from inference.forecast import hedging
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
        self._latest: dict[bytes, tuple[Floats, Answers]] = {}

    def moments(self, start: int, end: int) -> Labels:
        """The seconds between these whose label the forecaster knows."""
        return start + np.flatnonzero(self._labels[start:end] != UNLABELLED)

    def forecast(self, moments: Labels, *, first_horizon_only: bool = False) -> Floats:
        """[N, horizons, K], for one or more rising moments."""
        if first_horizon_only or not self.model.can_answer:
            model = self.model.to_first_horizon() if first_horizon_only else self.model
            recording, earlier = self._up_to(moments)
            forecast = model.forecast(recording, moments, earlier)
        else:
            forecast, _ = self._both(moments)
        return forecast if first_horizon_only else self.hedged(forecast, moments)

    def hedged(self, forecast: Floats, moments: Labels) -> Floats:
        """Allows for the chance that a model's label was wrong."""
        belief = self._belief(moments)
        return forecast if belief is None else hedging.hedged(self.model, forecast, self._labels[moments], belief)

    def answers(self, moments: Labels) -> Answers:
        (_, answers), belief = self._both(moments), self._belief(moments)
        return answers if belief is None else hedging.hedged_answers(self.model, answers, self._labels[moments], belief)

    def _both(self, moments: Labels) -> tuple[Floats, Answers]:
        """Whoever asks for one asks for the other next, and they share most of their work."""
        if (key := moments.tobytes()) not in self._latest:
            recording, earlier = self._up_to(moments)
            self._latest = {key: self.model.both(recording, moments, earlier)}
        return self._latest[key]

    def _belief(self, moments: Labels) -> Floats | None:
        """None if all the labels are taken as certain."""
        seconds = self.seconds
        if not (isinstance(seconds, SecondsSoFar) and seconds.causal and seconds.from_model[moments].any()):
            return None
        belief = seconds.causal.belief(self.forecaster.label_ids, moments)
        certain = self._labels[moments, None] == np.arange(belief.shape[1])
        return np.where(seconds.from_model[moments, None], belief, certain)

    def _up_to(self, moments: Labels) -> tuple[Recording, Earlier]:
        first, end = max(int(moments[0]) - GLANCE_SECONDS, 0), int(moments[-1]) + 1
        features = self.seconds.features(self.parts, first, end)
        sums = [part.summed(first) for part in self.parts if part.seconds.start < first]
        total = sum((each for each, _ in sums), np.zeros(features.shape[1], np.float32))
        earlier = Earlier(first, total, sum(seen for _, seen in sums))
        return Recording(self.seconds.case.name, features, self._labels[:end], events=self.seconds.events), earlier
