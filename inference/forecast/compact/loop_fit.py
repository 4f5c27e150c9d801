"""Training the network that steps the loop.

Step k learns P(state after the step | state before it, what was known at the moment of the forecast). Summing that
over the belief gives the true forecast whether or not operations are Markov, so the loop needs no training of its own.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from inference.forecast.baselines import labels_ahead
from inference.forecast.compact import network
from inference.forecast.compact.cues import Cues
from inference.forecast.compact.frame_cues import FOLDS
from inference.forecast.compact.history import CUES
from inference.forecast.compact.network import IMPOSSIBLE
from inference.forecast.compact.optimising import BATCH, optimise
from inference.forecast.compact.successors import count_successors
from inference.forecast.schedule import Schedule
from inference.forecast.tree import Tree
from inference.progress import Progress
from inference.recording import UNLABELLED, Floats, Labels, runs

MAX_CUES = 25_000_000  # numbers held in memory; beyond that, moments are sampled
LEARNING_RATE = 0.02
# Gaussian priors, as precisions. They weigh less as the number of changes in the training cases grows.
SHARED_PRECISION = 3.0
PRECISIONS = {
    **dict.fromkeys(["profiles", "step_change"], 0.0),
    **dict.fromkeys(["tag_follows", "tag_change", "tag_rating"], 10.0),
    **dict.fromkeys(["tag_in", "tag_state_in", "tag_ahead"], 60.0),  # the ones that could memorise a case
}


def fit_loop(
    timelines: Sequence[Labels],
    cues: Sequence[Cues],
    tree: Tree,
    schedule: Schedule,
    updates: int,
    seed: int,
    progress: Progress,
) -> dict[str, Floats]:
    sampler, random = np.random.default_rng(seed), torch.Generator().manual_seed(seed)
    labelled = [np.flatnonzero(labels != UNLABELLED) for labels in timelines]
    share = min(1, MAX_CUES / (sum(map(len, labelled)) * len(tree.nodes) * CUES))
    chosen = [sampler.choice(moments, int(np.ceil(share * len(moments))), replace=False) for moments in labelled]
    told = torch.from_numpy(np.concatenate([own.at(at) for own, at in zip(cues, chosen, strict=True)]))
    ends = [0, *(step.end for step in schedule.steps)]
    futures = np.concatenate([labels_ahead(labels, at, ends) for labels, at in zip(timelines, chosen, strict=True)])
    folds = np.concatenate([np.full(len(at), number % FOLDS) for number, at in enumerate(chosen)])
    lessons = Lessons(futures, folds, timelines, tree, schedule)

    weights = _initial(network.shapes(tree, told.shape[-1], len(schedule.steps)), random)
    constants = {name: torch.from_numpy(array) for name, array in network.constants(tree).items()}
    everything = weights | constants | {network.SUCCESSORS: lessons.successors}

    def loss() -> Tensor:
        batch = torch.randint(len(told), (BATCH,), generator=random)
        return lessons.loss(
            everything, network.rate(everything, told[batch], lessons.before[batch, 0], tree.level), batch
        )

    changes = sum(len(runs(labels[labels != UNLABELLED])[0]) for labels in timelines)
    decays = {name: PRECISIONS.get(name, SHARED_PRECISION) / changes for name in weights}
    optimise(weights, decays, loss, updates, LEARNING_RATE, progress)
    arrays = {name: weight.detach().numpy() for name, weight in weights.items()}
    return arrays | {network.SUCCESSORS: count_successors(timelines, tree), "true_log_odds": lessons.true_log_odds}


class Lessons:
    """What really happened in each step after each training moment."""

    def __init__(
        self, futures: Labels, folds: Labels, timelines: Sequence[Labels], tree: Tree, schedule: Schedule
    ) -> None:
        # Each moment is judged by the successor counts of other cases, as it would be in use.
        others = ([each for number, each in enumerate(timelines) if number % FOLDS != fold] for fold in range(FOLDS))
        self.successors = torch.from_numpy(np.stack([count_successors(each, tree) for each in others]))
        self.folds = torch.from_numpy(folds)
        before, after = futures[:, :-1], futures[:, 1:]
        known = (before != UNLABELLED) & (after != UNLABELLED)
        changed = known & (before != after)
        rate = (changed.sum(axis=0) + 0.5) / (known.sum(axis=0) + 1)
        self.true_log_odds = np.log(rate / (1 - rate)).astype(np.float32)
        # Changes and stays weigh the same in all, as if they had been sampled one to one.
        balance = known * np.where(changed, 1, rate / (1 - rate))
        # A change is seen by every step that spans it, and counts once.
        sizes = np.array([step.size for step in schedule.steps])
        self.weight = torch.from_numpy(balance / sizes / max((changed / sizes).sum(), 1) * len(futures)).float()
        self.tree, self.changed = tree, torch.from_numpy(changed)
        self.before, self.after = torch.from_numpy(before), torch.from_numpy(after)
        self.kept = torch.from_numpy(tree.kept_levels(before, after))

    def loss(self, weights: network.Weights, ratings: Tensor, batch: Tensor) -> Tensor:
        """The controller's and the agents' cross-entropies, per change."""
        tree, lineage = self.tree, weights["lineage"]
        before, kept, weight, fold = self.before[batch], self.kept[batch], self.weight[batch], self.folds[batch]
        leave, switch, enter = ratings.chunk(network.ROLES, dim=-1)

        own = leave[torch.arange(len(batch))[:, None, None], lineage[before]]
        change = (own * weights["profiles"][:, None]).sum(dim=-1)
        change = change + network.restlessness(weights)[before] + weights["step_change"]
        answers = F.pad(change.masked_fill(~torch.from_numpy(tree.can_change)[before], IMPOSSIBLE), (0, 1))
        controller = (F.cross_entropy(answers.mT, kept, reduction="none") * weight).sum()

        moment, step = self.changed[batch].nonzero(as_tuple=True)
        source, target = before[moment, step], lineage[self.after[batch][moment, step]]
        first = kept[moment, step, None]
        switching = (weights["profiles"] @ switch.mT)[moment, step] + network.follows(weights)[fold[moment], source]
        switching = switching.masked_fill(~torch.from_numpy(tree.alternatives)[source], IMPOSSIBLE)
        logits = switching.where(torch.from_numpy(tree.level) == first, (weights["profiles"] @ enter.mT)[moment, step])
        agents = torch.zeros(())
        for level in range(tree.depth):
            nodes = tree.nodes_of(level)
            choices = logits[:, nodes].masked_fill(
                ~torch.from_numpy(tree.siblings)[target[:, level], nodes], IMPOSSIBLE
            )
            losses = F.cross_entropy(choices, target[:, level] - nodes.start, reduction="none")
            agents = agents + (losses * weight[moment, step] * (first[:, 0] <= level)).sum()
        return (controller + agents) / len(batch)


def _initial(shapes: dict[str, tuple[int, ...]], random: torch.Generator) -> dict[str, Tensor]:
    weights = {name: torch.zeros(shape) for name, shape in shapes.items()}
    for name in ("cue_in", "state_in", "rating_out"):
        weights[name].normal_(std=len(weights[name]) ** -0.5, generator=random)
    # A constant profile, and others that fade more and more quickly.
    steps = torch.arange(len(weights["profiles"]))[:, None]
    weights["profiles"] = torch.exp(-steps * torch.arange(network.RANK) ** 2 / 8)
    weights["ahead_out"] += 0.3
    return weights
