"""Training the compact agents.

Step k learns P(state after the step | state before it, what was known at the moment of the forecast). Summing that
over the belief gives the true forecast whether or not operations are Markov, so the loop needs no training of its own.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from inference.forecast.baselines import labels_ahead, transition_table
from inference.forecast.compact import network
from inference.forecast.compact.agents import CompactForecaster, Cues
from inference.forecast.compact.frame_cues import FOLDS, fit_readouts
from inference.forecast.compact.history import CUES
from inference.forecast.compact.successors import count_successors
from inference.forecast.schedule import Schedule
from inference.forecast.tree import Tree
from inference.forecast.usual import usual_answers
from inference.progress import Progress, silent
from inference.recording import UNLABELLED, Labels, Recording, runs

MAX_CUES = 40_000_000  # numbers held in memory; beyond that, moments are sampled
BATCH = 128
EPOCHS = 25
MIN_UPDATES, MAX_UPDATES = 50, 600
LEARNING_RATE = 0.02
# Gaussian priors, as precisions. They weigh less as the number of changes in the training cases grows.
SHARED_PRECISION = 3.0
PRECISIONS = {
    **dict.fromkeys(["profiles", "step_change"], 0.0),
    **dict.fromkeys(["tag_follows", "tag_change", "tag_rating"], 10.0),
    **dict.fromkeys(["tag_in", "tag_state_in", "tag_ahead"], 60.0),  # the ones that could memorise a case
}
IMPOSSIBLE = -1e4


def fit_compact(
    recordings: Sequence[Recording],
    tree: Tree,
    schedule: Schedule,
    *,
    with_frames: bool = False,
    seed: int = 0,
    progress: Progress = silent,
) -> CompactForecaster:
    readout, unseen = fit_readouts(recordings, tree) if with_frames else (None, [None] * len(recordings))
    random = np.random.default_rng(seed)
    labelled = [np.flatnonzero(recording.labels != UNLABELLED) for recording in recordings]
    share = min(1, MAX_CUES / (sum(map(len, labelled)) * len(tree.nodes) * CUES))
    chosen = [random.choice(moments, int(np.ceil(share * len(moments))), replace=False) for moments in labelled]
    cues = np.concatenate([Cues(r, tree, own).at(at) for r, own, at in zip(recordings, unseen, chosen, strict=True)])
    ends = [0, *(step.end for step in schedule.steps)]
    futures = np.concatenate([labels_ahead(r.labels, at, ends) for r, at in zip(recordings, chosen, strict=True)])
    changes = sum(len(runs(r.labels[r.labels != UNLABELLED])[0]) for r in recordings)

    folds = np.concatenate([np.full(len(at), number % FOLDS) for number, at in enumerate(chosen)])
    timelines = [recording.labels for recording in recordings]
    lessons = Lessons(futures, folds, timelines, tree, schedule)
    weights = _optimise(torch.from_numpy(cues), lessons, changes, torch.Generator().manual_seed(seed), progress)
    arrays = {name: weight.detach().numpy() for name, weight in weights.items()}
    arrays |= {network.SUCCESSORS: count_successors(timelines, tree), "true_log_odds": lessons.true_log_odds}
    arrays |= {f"usual_{name}": table for name, table in vars(usual_answers(timelines, tree)).items()}
    arrays["table"] = transition_table(timelines, len(tree.paths), ends[1:]).astype(np.float32)
    return CompactForecaster(tree, schedule, arrays if readout is None else arrays | {"readout": readout})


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


def _optimise(
    cues: Tensor, lessons: Lessons, changes: int, random: torch.Generator, progress: Progress
) -> dict[str, Tensor]:
    weights = _initial(network.shapes(lessons.tree, cues.shape[-1], lessons.before.shape[1]), random)
    constants = {name: torch.from_numpy(array) for name, array in network.constants(lessons.tree).items()}
    everything = weights | constants | {network.SUCCESSORS: lessons.successors}
    updates = min(max(EPOCHS * len(cues) // BATCH, MIN_UPDATES), MAX_UPDATES)
    precisions = {name: PRECISIONS.get(name, SHARED_PRECISION) for name in weights}
    groups = [
        {"params": [weights[name] for name in weights if precisions[name] == each], "weight_decay": each / changes}
        for each in set(precisions.values())
    ]
    optimiser = torch.optim.Adam(groups, fused=True)
    rates = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=updates, pct_start=0.1)
    for update in range(updates):
        progress(update / updates, "Training the forecaster")
        batch = torch.randint(len(cues), (BATCH,), generator=random)
        ratings = network.rate(everything, cues[batch], lessons.before[batch, 0], lessons.tree.level)
        optimiser.zero_grad()
        lessons.loss(everything, ratings, batch).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        rates.step()
    return weights


def _initial(shapes: dict[str, tuple[int, ...]], random: torch.Generator) -> dict[str, Tensor]:
    weights = {name: torch.zeros(shape) for name, shape in shapes.items()}
    for name in ("cue_in", "state_in", "rating_out"):
        weights[name].normal_(std=len(weights[name]) ** -0.5, generator=random)
    # A constant profile, and others that fade more and more quickly.
    steps = torch.arange(len(weights["profiles"]))[:, None]
    weights["profiles"] = torch.exp(-steps * torch.arange(network.RANK) ** 2 / 8)
    weights["ahead_out"] += 0.3
    return {name: weight.requires_grad_() for name, weight in weights.items()}
