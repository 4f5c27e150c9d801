"""Compact agents: small learned models over the state, its dwell time, recent labels, events and the frame."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from inference.forecast.answers import Answers
from inference.forecast.compact import direct, network
from inference.forecast.compact.blend import Blend
from inference.forecast.compact.cues import Cues
from inference.forecast.compact.direct import Situation, Verdict
from inference.forecast.compact.event_cues import event_cues
from inference.forecast.compact.frame_cues import FRAME_CUES, Earlier, frame_cues
from inference.forecast.compact.tally import Tally
from inference.forecast.compact.time_left import time_left
from inference.forecast.loop import Decision, Image, at_horizons, roll
from inference.forecast.saved import Saved
from inference.forecast.schedule import Schedule, Step
from inference.forecast.tree import Tree
from inference.recording import Floats, Labels, Recording

MOMENTS_PER_BATCH = 200


@dataclass(frozen=True, eq=False)
class CompactForecaster:
    tree: Tree
    schedule: Schedule
    weights: dict[str, Floats]  # the loop's, and those of other parts under names such as "direct.cue_in"

    @property
    def readout(self) -> Floats | None:
        """None if the agents go by labels alone."""
        return self.weights.get("readout")

    @property
    def can_answer(self) -> bool:
        """False for one that an earlier version stored. It has only the loop, and so only its horizons."""
        return "blend.shares" in self.weights

    @property
    def table(self) -> Floats | None:
        """[K, horizons, K]: the transition table of its training cases, if it `can_answer`."""
        return self.weights["transitions"][:, : len(self.schedule.horizons)] if self.can_answer else None

    @property
    def usual(self) -> Answers | None:
        """The trivial answers for each path, likewise."""
        return Answers(**self.part("usual")) if self.can_answer else None

    def usual_for(self, states: Labels) -> Answers:
        return Answers(**self.part("usual"))[states]

    def part(self, name: str) -> dict[str, Floats]:
        return {key.partition(".")[2]: array for key, array in self.weights.items() if key.startswith(f"{name}.")}

    def forecast(self, recording: Recording, moments: Labels, earlier: Earlier | None = None) -> Floats:
        """[N, horizons, K], for seconds that have a label. The features begin where `earlier` ends."""
        return np.concatenate([agents.forecast() for agents in self._at_work(recording, moments, earlier)])

    def both(self, recording: Recording, moments: Labels, earlier: Earlier | None = None) -> tuple[Floats, Answers]:
        """The `forecast` and the answers, for little more than the first costs. Only if it `can_answer`."""
        found = [(agents.forecast(), agents.answers()) for agents in self._at_work(recording, moments, earlier)]
        return np.concatenate([forecast for forecast, _ in found]), Answers.joined(answers for _, answers in found)

    def _at_work(self, recording: Recording, moments: Labels, earlier: Earlier | None) -> Iterator["CompactAgents"]:
        cues = Cues(recording, self.tree, self.readout, earlier)
        for batch in np.array_split(moments, max(-(-len(moments) // MOMENTS_PER_BATCH), 1)):
            yield CompactAgents(self, recording, batch, cues.at(batch))

    def with_parts(self, **parts: dict[str, Floats]) -> Self:
        named = {f"{part}.{name}": array for part, arrays in parts.items() for name, array in arrays.items()}
        return replace(self, weights=self.weights | named)

    def with_blend(self, blend: Blend) -> Self:
        return self.with_parts(blend=vars(blend))

    def to_first_horizon(self) -> Self:
        return replace(self, schedule=Schedule(self.schedule.horizons[:1], self.schedule.step_sizes[:1]))

    def save(self, folder: Path, provenance: dict[str, Any]) -> None:
        Saved("compact agents", self.tree, self.schedule, provenance, self.weights).write(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = Saved.read(folder, "compact agents")
        return cls(saved.tree, saved.schedule, saved.weights)

    @cached_property
    def loop_weights(self) -> dict[str, Floats]:
        weights = self.weights | network.constants(self.tree)
        return weights | {"follows": network.follows(weights), "restlessness": network.restlessness(weights)}

    @cached_property
    def direct_weights(self) -> dict[str, Floats]:
        return self.part("direct") | direct.constants(self.tree)


class CompactAgents:
    """At work on some moments of a case."""

    def __init__(self, forecaster: CompactForecaster, recording: Recording, moments: Labels, cues: Floats) -> None:
        self._model, self._tree, self._weights = forecaster, forecaster.tree, forecaster.loop_weights
        self._recording, self._moments, self._cues, self._states = recording, moments, cues, recording.labels[moments]

    def forecast(self) -> Floats:
        return at_horizons(roll(self, self._tree, self._model.schedule, self._states), self._model.schedule)

    def answers(self) -> Answers:
        remaining = time_left(self._model.part("time_left"), self._tally)
        own = Answers(self._verdict.next_chances(self._tree), self._verdict.change_s(), remaining)
        return Blend(**self._model.part("blend")).answers(own, self._model.usual_for(self._states), self._tree)

    def decide(self, step: Step, belief: Floats) -> Decision:
        weights = self._weights
        leave, switch, enter = np.tensordot(weights["profiles"][step.number], self._ratings, 1)
        # The controller learned from as many changes as stays. Adding the true odds undoes that.
        bias = weights["restlessness"] + weights["step_change"][step.number] + weights["true_log_odds"][step.number]
        return Decision(leave[:, self._tree.lineage.T] + bias.T, weights["follows"], switch, enter)

    def report(self, step: Step, belief: Floats) -> Floats:
        """At a horizon, the two networks' geometric mean is blended with the table and with "nothing changes"."""
        if not self._model.can_answer or step.end not in self._model.schedule.horizons:
            return belief
        column = self._model.schedule.horizons.index(step.end)
        agreed = np.sqrt(belief) * np.exp(self._verdict.horizons[:, column] / 2)
        own, table = agreed / agreed.sum(axis=1, keepdims=True), self._weights["transitions"][self._states, column]
        return Blend(**self._model.part("blend")).horizon(column, own, table, self._states)

    def see(self, image: Image) -> None:
        """Whole cases are forecast without pictures. See `WatchingAgents`."""

    @cached_property
    def _ratings(self) -> Floats:
        ratings = network.rate(self._weights, self._cues, self._states, self._tree.level)
        # The profiles come last, so that each step is one matrix-vector product.
        return np.ascontiguousarray(
            ratings.reshape(*ratings.shape[:2], network.ROLES, network.RANK).transpose(3, 2, 0, 1)
        )

    @cached_property
    def _tally(self) -> Tally:
        return Tally(self._recording.labels, self._tree, self._moments)

    @cached_property
    def _verdict(self) -> Verdict:
        weights = self._model.direct_weights
        events = event_cues(self._recording.events, self._weights["event_types"].astype(int), self._moments)
        return direct.judge(weights, Situation.of(self._tally, weights, self._cues, events))


class WatchingAgents(CompactAgents):
    """Compact agents at one moment, to whom each generated image is the case's next frame."""

    def __init__(
        self, forecaster: CompactForecaster, encode: Callable[[Image], Floats], recording: Recording, moment: int
    ) -> None:
        moments = np.array([moment])
        super().__init__(
            forecaster, recording, moments, Cues(recording, forecaster.tree, forecaster.readout).at(moments)
        )
        self._encode, self._features = encode, recording.features[: moment + 1]

    def see(self, image: Image) -> None:
        if self._model.readout is not None:
            self._features = np.vstack([self._features, self._encode(image)])
            self._cues[0, :, -FRAME_CUES:] = frame_cues(self._features, self._model.readout)[-1]
            for stale in ("_ratings", "_verdict"):
                vars(self).pop(stale, None)
