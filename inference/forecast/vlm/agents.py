"""VLM agents: one shared model answers for the controller and for every level."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch

from inference.forecast.case_video import CaseVideo
from inference.forecast.loop import LOGIT_LIMIT, Decision, Image
from inference.forecast.pretrained import restore, trained_weights
from inference.forecast.saved import Saved
from inference.forecast.schedule import Schedule, Step
from inference.forecast.tree import Tree
from inference.forecast.vlm.prompts import agent_question, controller_question, situation
from inference.forecast.vlm.scorer import Scorer
from inference.recording import Floats

FRAME_SIZE = (252, 448)
# The model is asked about the likeliest states only. The others borrow the answers for the likeliest.
MAX_HYPOTHESES, MIN_BELIEF = 3, 0.05


@dataclass(frozen=True, eq=False)
class VlmForecaster:
    base: str
    scorer: Scorer
    tree: Tree
    schedule: Schedule
    true_log_odds: dict[int, float]  # of a change, by step size

    def agents_at(self, case: CaseVideo, second: int) -> "VlmAgents":
        return VlmAgents(self, case.frames([second], FRAME_SIZE)[0])

    def save(self, folder: Path, provenance: dict[str, Any]) -> None:
        """Stores the LoRA weights and the base model's name."""
        details = provenance | {"base": self.base, "true_log_odds": list(self.true_log_odds.items())}
        Saved("VLM agents", self.tree, self.schedule, details, trained_weights(self.scorer.model)).write(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = Saved.read(folder, "VLM agents")
        scorer = Scorer.load(saved.details["base"])
        restore(scorer.model, saved.weights)
        return cls(saved.details["base"], scorer, saved.tree, saved.schedule, dict(saved.details["true_log_odds"]))


class VlmAgents:
    """At one moment, whose frame is `image`."""

    def __init__(self, forecaster: VlmForecaster, image: Image) -> None:
        self._forecaster, tree = forecaster, forecaster.tree
        families = (np.flatnonzero(tree.parent == parent) for parent in np.unique(tree.parent))
        self._families = [family for family in families if len(family) > 1]
        self.see(image)

    @torch.inference_mode()
    def see(self, image: Image) -> None:
        self._seen = self._forecaster.scorer.look(image)
        self._answers: dict[tuple[int, int], tuple[Floats, Floats]] = {}

    def report(self, step: Step, belief: Floats) -> Floats:
        return belief

    def decide(self, step: Step, belief: Floats) -> Decision:
        leader, *others = np.argsort(-belief[0])[:MAX_HYPOTHESES].tolist()
        change, choices = self._ask(leader, step.size)
        changes, follows = np.tile(change, (belief.shape[1], 1)), np.tile(choices, (belief.shape[1], 1))
        for state in others:
            if belief[0, state] >= MIN_BELIEF:
                changes[state], follows[state] = self._ask(state, step.size)
        return Decision(changes.T[None], follows, np.zeros_like(choices)[None], choices[None])

    @torch.inference_mode()
    def _ask(self, state: int, seconds: int) -> tuple[Floats, Floats]:
        """The controller's logits [depth] and every agent's [M], from one batch."""
        if known := self._answers.get((state, seconds)):
            return known
        forecaster, tree = self._forecaster, self._forecaster.tree
        question, levels = controller_question(tree, state)
        questions = [question, *(agent_question(tree, family) for family in self._families)]
        control, *ratings = forecaster.scorer.score(self._seen, situation(tree, state, seconds), questions)
        change, choices = np.full(tree.depth, -LOGIT_LIMIT), np.zeros(len(tree.nodes))
        change[levels[:-1]] = (control[:-1] - control[-1]).cpu().numpy() + forecaster.true_log_odds[seconds]
        for family, rating in zip(self._families, ratings, strict=True):
            # The best goes to the top of the loop's range, which leaves the most room for the others to differ.
            choices[family] = (rating - rating.max()).cpu().numpy() + LOGIT_LIMIT
        self._answers[state, seconds] = change, choices
        return change, choices
