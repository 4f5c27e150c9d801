"""Compact agents: small learned models over the state, its dwell time, recent labels and the frame's features."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from inference.forecast.answers import Answers
from inference.forecast.compact import network
from inference.forecast.compact.frame_cues import FRAME_CUES, Earlier, frame_cues
from inference.forecast.compact.history import History
from inference.forecast.loop import Decision, Image, at_horizons, roll
from inference.forecast.saved import Saved
from inference.forecast.schedule import Schedule, Step
from inference.forecast.tree import Tree
from inference.recording import Floats, Labels, Recording

MOMENTS_PER_BATCH = 256


@dataclass(frozen=True, eq=False)
class CompactForecaster:
    tree: Tree
    schedule: Schedule
    weights: dict[str, Floats]

    @property
    def readout(self) -> Floats | None:
        """None if the agents go by labels alone."""
        return self.weights.get("readout")

    def forecast(self, recording: Recording, moments: Labels, earlier: Earlier | None = None) -> Floats:
        """[N, horizons, K], for seconds that have a label. The features begin where `earlier` ends."""
        cues = Cues(recording, self.tree, self.readout, earlier)
        forecasts = np.empty((len(moments), len(self.schedule.horizons), len(self.tree.paths)), np.float32)
        agents = CompactAgents(self)
        for first in range(0, len(moments), MOMENTS_PER_BATCH):
            batch = slice(first, first + MOMENTS_PER_BATCH)
            states = recording.labels[moments[batch]]
            agents.attend(cues.at(moments[batch]), states)
            forecasts[batch] = at_horizons(roll(agents, self.tree, self.schedule, states), self.schedule)
        return forecasts

    @property
    def table(self) -> Floats | None:
        """[K, horizons, K]: the transition table of its training cases. Older forecasters have none."""
        table = self.weights.get("table")
        return (
            None
            if table is None
            else table[:, [s.number for s in self.schedule.steps if s.end in self.schedule.horizons]]
        )

    @property
    def usual(self) -> Answers | None:
        """The trivial answers for each path, likewise."""
        names = ("usual_next", "usual_change_s", "usual_remaining_s")
        return Answers(*(self.weights[name] for name in names)) if self.can_answer else None

    @property
    def can_answer(self) -> bool:
        """False for a forecaster from before `answers` existed, which has only its horizons."""
        return "usual_next" in self.weights

    def answers(self, recording: Recording, moments: Labels, earlier: Earlier | None = None) -> Answers:
        """Takes what `forecast` takes. Only for a forecaster that `can_answer`."""
        states = recording.labels[moments]
        return Answers(*(self.weights[f"usual_{name}"][states] for name in ("next", "change_s", "remaining_s")))

    def to_first_horizon(self) -> Self:
        return replace(self, schedule=Schedule(self.schedule.horizons[:1], self.schedule.step_sizes[:1]))

    def save(self, folder: Path, provenance: dict[str, Any]) -> None:
        Saved("compact agents", self.tree, self.schedule, provenance, self.weights).write(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = Saved.read(folder, "compact agents")
        return cls(saved.tree, saved.schedule, saved.weights)


class Cues:
    """Everything that the network is told about a case."""

    def __init__(
        self, recording: Recording, tree: Tree, readout: Floats | None, earlier: Earlier | None = None
    ) -> None:
        self._first = earlier.seconds if earlier else 0
        self._history = History(recording.labels, tree, self._first)
        self._frame_cues = None if readout is None else frame_cues(recording.features, readout, earlier)

    def at(self, moments: Labels) -> Floats:
        history = self._history.cues(moments)
        if self._frame_cues is None:
            return history
        return np.concatenate([history, self._frame_cues[moments - self._first]], axis=-1)


class CompactAgents:
    def __init__(self, forecaster: CompactForecaster) -> None:
        self._tree = forecaster.tree
        self._weights = forecaster.weights | network.constants(self._tree)
        self._follows, self._restlessness = network.follows(self._weights), network.restlessness(self._weights)

    def attend(self, cues: Floats, states: Labels) -> None:
        ratings = network.rate(self._weights, cues, states, self._tree.level)
        # The profiles come last, so that each step is one matrix-vector product.
        self._ratings = np.ascontiguousarray(ratings.reshape(*cues.shape[:2], network.ROLES, -1).transpose(3, 2, 0, 1))

    def decide(self, step: Step, belief: Floats) -> Decision:
        weights = self._weights
        leave, switch, enter = np.tensordot(weights["profiles"][step.number], self._ratings, 1)
        # The controller learned from as many changes as stays. Adding the true odds undoes that.
        bias = self._restlessness + weights["step_change"][step.number] + weights["true_log_odds"][step.number]
        return Decision(leave[:, self._tree.lineage.T] + bias.T, self._follows, switch, enter)

    def see(self, image: Image) -> None:
        """Whole cases are forecast without pictures. See `WatchingAgents`."""


class WatchingAgents(CompactAgents):
    """Compact agents at one moment, to whom each generated image is the case's next frame."""

    def __init__(
        self, forecaster: CompactForecaster, encode: Callable[[Image], Floats], recording: Recording, moment: int
    ) -> None:
        super().__init__(forecaster)
        self._readout, self._encode = forecaster.readout, encode
        self._state, self._features = recording.labels[[moment]], recording.features[: moment + 1]
        self._cues = Cues(recording, self._tree, self._readout).at(np.array([moment]))
        self.attend(self._cues, self._state)

    def see(self, image: Image) -> None:
        if self._readout is not None:
            self._features = np.vstack([self._features, self._encode(image)])
            self._cues[0, :, -FRAME_CUES:] = frame_cues(self._features, self._readout)[-1]
            self.attend(self._cues, self._state)
