"""Training the network that answers in one stride."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from inference.forecast.baselines import labels_ahead
from inference.forecast.compact import direct
from inference.forecast.compact.counts import COUNTED_CUES, COUNTED_SECONDS, Counts
from inference.forecast.compact.cues import Cues
from inference.forecast.compact.direct import CUE_SCALE, LASTING_SECONDS, WAIT_SECONDS, Situation, Verdict
from inference.forecast.compact.event_cues import event_cues
from inference.forecast.compact.frame_cues import FOLDS
from inference.forecast.compact.network import HIDDEN
from inference.forecast.compact.optimising import BATCH, optimise
from inference.forecast.compact.sampling import sample_moments
from inference.forecast.compact.tally import Tally
from inference.forecast.outcomes import ENDS, Outcomes, last_moments
from inference.forecast.tree import Tree
from inference.progress import Progress
from inference.recording import UNLABELLED, Floats, Labels, Recording

MAX_MOMENTS, MAX_NODE_MOMENTS = 12_000, 900_000  # held in memory; beyond that, moments are sampled
LEARNING_RATE = 0.01
SHARED_PRECISION = 7.0
PRECISIONS = {"tag_in": 60.0, "tag_state_in": 60.0, "tag_rating": 40.0, "event_out": 0.0}
HORIZONS_WEIGHT, NEXT_WEIGHT, WAIT_WEIGHT = 2.5, 0.7, 0.3  # what each change in the training cases counts for
TABLE_SHARE = 0.3
FEW_CHANGES = 100  # with fewer, the priors are tighter still, and the counts have the last word


def fit_direct(
    recordings: Sequence[Recording],
    cues: Sequence[Cues],
    event_types: Labels,
    tree: Tree,
    horizons: Sequence[int],
    updates: int,
    seed: int,
    progress: Progress,
) -> dict[str, Floats]:
    """Its weights, with the tables that it reads."""
    timelines = [recording.labels for recording in recordings]
    sampled = sample_moments(timelines, min(MAX_MOMENTS, MAX_NODE_MOMENTS // len(tree.nodes)), seed)
    told = _situations(recordings, cues, event_types, tree, [moments for moments, _ in sampled])
    lessons, random = Lessons(timelines, sampled, tree, horizons), torch.Generator().manual_seed(seed)
    weights = _initial(Situation(*told), tree, len(horizons), random)
    start = _start(told[1].shape[-1], horizons, tree.depth)
    everything = weights | {name: torch.from_numpy(array) for name, array in (direct.constants(tree) | start).items()}

    def loss() -> Tensor:
        batch = torch.randint(len(told[0]), (BATCH,), generator=random)
        return lessons.loss(direct.judge(everything, Situation(*(each[batch] for each in told))), batch)

    doubt = (1 + FEW_CHANGES / lessons.changes) / lessons.changes
    decays = {name: PRECISIONS.get(name, SHARED_PRECISION) * doubt for name in weights}
    optimise(weights, decays, loss, updates, LEARNING_RATE, progress)
    arrays = {name: weight.detach().numpy() for name, weight in weights.items()}
    return arrays | start | Counts.of(timelines, tree).tables(tree)


def _situations(
    recordings: Sequence[Recording], cues: Sequence[Cues], event_types: Labels, tree: Tree, chosen: Sequence[Labels]
) -> list[Tensor]:
    """A `Situation`'s columns. Each moment gets the counts of other cases, as it would in use.

    A lone case makes do with other stretches of itself.
    """
    folds = [np.full(len(case.labels), number % FOLDS) for number, case in enumerate(recordings)]
    if len(recordings) == 1:
        folds = [np.arange(len(folds[0])) * FOLDS // len(folds[0])]

    @cache
    def unseen(fold: int) -> dict[str, Floats]:
        others = [np.where(own == fold, UNLABELLED, case.labels) for case, own in zip(recordings, folds, strict=True)]
        return Counts.of(others, tree).tables(tree)

    found = []
    for case, own_cues, own_folds, moments in zip(recordings, cues, folds, chosen, strict=True):
        for fold in np.unique(own_folds[moments]).tolist():
            at = moments[own_folds[moments] == fold]
            events = event_cues(case.events, event_types, at)
            found.append(
                vars(Situation.of(Tally(case.labels, tree, at), unseen(fold), own_cues.at(at), events)).values()
            )
    return [torch.from_numpy(np.concatenate(column)) for column in zip(*found, strict=True)]


class Lessons:
    """What really happened after each training moment."""

    def __init__(
        self, timelines: Sequence[Labels], sampled: Sequence[tuple[Labels, Floats]], tree: Tree, horizons: Sequence[int]
    ) -> None:
        cases = [(labels, moments) for labels, (moments, _) in zip(timelines, sampled, strict=True)]
        truth = Outcomes.joined(Outcomes.of(labels, tree, moments) for labels, moments in cases)
        ahead = np.concatenate([labels_ahead(labels, moments, horizons) for labels, moments in cases])
        lengths = np.concatenate([Tally(labels, tree, moments).held for labels, moments in cases]) + truth.change_s - 1
        seconds = np.concatenate([stands_for for _, stands_for in sampled])[:, None]
        self.changes = sum(len(last_moments(labels)) for labels in timelines)
        # A level weighs as much as it has changes, so that a few long phases are not learned by heart.
        once = seconds / lengths * len(seconds) / self.changes
        stays = seconds * once.sum(axis=0) / seconds.sum()
        step, steps = np.searchsorted(WAIT_SECONDS, truth.change_s)[..., None], np.arange(len(WAIT_SECONDS))
        goes_on = truth.known & (truth.next != ENDS)
        arrays = {
            "ahead": ahead.clip(min=0)[..., None],
            "ahead_weight": HORIZONS_WEIGHT * (ahead != UNLABELLED) * seconds / seconds.mean() / len(horizons),
            "next": (truth.next * goes_on)[..., None],
            "next_weight": NEXT_WEIGHT * once * goes_on,
            "ends": 1.0 * (truth.next == ENDS),
            "ends_weight": NEXT_WEIGHT * stays * truth.known,
            "waits": 1.0 * (steps == step),
            "waits_weight": WAIT_WEIGHT * stays[..., None] * (steps < step + truth.known[..., None]),
        }
        self._truth = {
            name: torch.from_numpy(a.astype(np.float32) if a.dtype == float else a) for name, a in arrays.items()
        }

    def loss(self, verdict: Verdict, batch: Tensor) -> Tensor:
        """The cross-entropies of all the answers, per change."""
        truth = {name: column[batch] for name, column in self._truth.items()}
        total = torch.zeros(())
        for name, chances in (("ahead", verdict.horizons), ("next", verdict.next)):
            total = total - (chances.gather(2, truth[name])[..., 0] * truth[f"{name}_weight"]).sum()
        for name, logits in (("ends", verdict.ends), ("waits", verdict.waits)):
            total = total + F.binary_cross_entropy_with_logits(
                logits, truth[name], truth[f"{name}_weight"], reduction="sum"
            )
        return total / len(batch)


def _initial(told: Situation, tree: Tree, horizons: int, random: torch.Generator) -> dict[str, Tensor]:
    cues, events, tags = told.nodes.shape[-1], told.events.shape[-1], direct.constants(tree)["node_tags"].shape[1]
    questions, timings = horizons + tree.depth, 1 + len(direct.WAIT_PROFILES)
    shapes = {
        **{"cue_in": (cues, HIDDEN), "state_in": (tree.depth * cues, HIDDEN), "level_in": (tree.depth, HIDDEN)},
        **{"tag_in": (tags, HIDDEN), "tag_state_in": (tags, HIDDEN), "tag_rating": (tags, questions)},
        **{"rating_out": (HIDDEN, questions), "cue_out": (cues, questions)},
        **{"timing_out": (HIDDEN, timings), "cue_timing": (cues, timings), "level_timing": (tree.depth, timings)},
        **{"event_in": (events, HIDDEN), "event_tags": (events, tags), "level_waits": (tree.depth, len(WAIT_SECONDS))},
    }
    weights = {name: torch.zeros(shape) for name, shape in shapes.items()} | {"event_out": torch.ones(questions)}
    for name, scale in (("cue_in", 1), ("state_in", 1), ("rating_out", 0.3)):
        weights[name].normal_(std=scale * len(weights[name]) ** -0.5, generator=random)
    return weights


def _start(cues: int, horizons: Sequence[int], depth: int) -> dict[str, Floats]:
    """The answers before any learning: partly the nearest table's, partly the durations' and the successors'."""
    start, successor = np.zeros((cues, len(horizons) + depth), np.float32), COUNTED_CUES + len(LASTING_SECONDS)
    for question, horizon in enumerate(horizons):
        share = TABLE_SHARE * (horizon >= COUNTED_SECONDS[0])
        start[np.abs(np.log(np.divide(COUNTED_SECONDS, horizon))).argmin(), question] = share
        start[COUNTED_CUES + np.abs(np.log(np.divide(LASTING_SECONDS, horizon))).argmin(), question] = 1 - share
        start[successor, question] = 1 - share
    start[len(COUNTED_SECONDS), len(horizons) :] = TABLE_SHARE
    start[successor, len(horizons) :] = 1 - TABLE_SHARE
    return {"start": CUE_SCALE * start}
