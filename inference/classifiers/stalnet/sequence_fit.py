"""Fitting a network over frame features to the labels of one level."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from inference.classifiers.stalnet.batches import Batches, SingleSteps, Windows, rarity_weights
from inference.classifiers.stalnet.causal_model import CausalModel
from inference.classifiers.stalnet.sequence_model import SequenceModel
from inference.classifiers.stalnet.step_model import StepModel
from inference.decoding.completeness import usual_length
from inference.devices import best_device
from inference.progress import Progress
from inference.recording import UNLABELLED, Labels, Recording, segment_lengths

STEPS_PER_SHORT_SEGMENT = 16
UPDATES_PER_ROOT_STEP = 2  # a larger library gets more updates, but fewer passes
MIN_UPDATES = 40
LEARNING_RATE = 5e-3
WEIGHT_DECAY = 0.1
LABEL_SMOOTHING = 0.1
# Of a larger library, only stretches that add up to this are held in memory. More could not be drawn anyway.
MAX_STEPS, STRETCH = 150_000, 128


def fit_sequence_model(
    recordings: Sequence[Recording], classes: int, progress: Progress, on_loss: Callable[[float], None]
) -> SequenceModel:
    model = SequenceModel(recordings[0].features.shape[1], torch.arange(classes)[None])
    _fit(model, Windows, recordings, progress, on_loss)
    return model


def fit_causal_model(recordings: Sequence[Recording], classes: int, progress: Progress) -> CausalModel:
    """It leaves the random numbers as they were, so that what a seed gives with hindsight does not depend on it."""
    with torch.random.fork_rng():
        model = CausalModel(recordings[0].features.shape[1], classes)
        _fit(model, SingleSteps, recordings, progress, lambda loss: None)
    return model


def _fit(
    model: StepModel,
    draw: type[Batches],
    recordings: Sequence[Recording],
    progress: Progress,
    on_loss: Callable[[float], None],
) -> None:
    """Train on a GPU if there is one. The result is on the CPU, where a network this small is fast enough."""
    device = best_device()
    steps, timelines = _learn_scaling(model, recordings)
    labelled = sum(int((timeline != UNLABELLED).sum()) for timeline in timelines)
    updates = max(round(UPDATES_PER_ROOT_STEP * math.sqrt(labelled)), MIN_UPDATES)
    batches = draw(steps.to(device), [timeline.to(device) for timeline in timelines], updates)
    _optimise(model.to(device), batches, updates, progress, on_loss)
    model.cpu().eval()


def _learn_scaling(model: StepModel, recordings: Sequence[Recording]) -> tuple[Tensor, list[Tensor]]:
    """Set the model's input statistics. Returns the cases' scaled steps end to end, and each one's labels."""
    labels = [recording.labels for recording in recordings]
    model.stride.fill_(stride := _stride(labels))
    model.usual_length.fill_(usual_length(labels))
    share = MAX_STEPS * stride / sum(map(len, labels))
    model.usual_look = torch.stack([model.to_steps(each.features).mean(dim=0) for each in recordings]).mean(dim=0)
    cases, timelines = [], []
    for recording in recordings:
        case, timeline = model.to_steps(recording.features), _step_labels(recording.labels, stride)
        kept = _stretches(timeline, share)
        cases.append(model.centred(case)[kept])
        timelines.append(timeline[kept])
    steps = torch.cat(cases)
    spread = steps.norm(dim=0) / math.sqrt(len(steps))
    model.spread = spread + 0.01 * spread.mean() + 1e-6  # a feature that hardly varies is not blown up
    return steps.div_(model.spread), timelines


def _stretches(timeline: Tensor, share: float) -> Tensor:
    """Which steps to keep, if only this share fits. Stretches with rare labels are the likeliest to stay."""
    stretch = torch.arange(len(timeline)) // STRETCH
    worth = torch.bincount(stretch, rarity_weights(timeline)) + 1e-9
    return torch.isin(stretch, torch.multinomial(worth, min(math.ceil(share * len(worth)), len(worth))))


def _stride(timelines: Sequence[Labels]) -> int:
    """The coarsest step that still resolves the path whose segments are shortest."""
    labels, lengths = segment_lengths(timelines)
    shortest = min(np.median(lengths[labels == label]) for label in np.unique(labels))
    return max(int(shortest) // STEPS_PER_SHORT_SEGMENT, 1)


def _step_labels(labels: Labels, stride: int) -> Tensor:
    """The label at the middle of each step."""
    return torch.tensor(labels.take(np.arange(0, len(labels), stride) + stride // 2, mode="clip"), dtype=torch.long)


def _optimise(
    model: StepModel, batches: Batches, updates: int, progress: Progress, on_loss: Callable[[float], None]
) -> None:
    prior = batches.path_shares(len(model.seen))
    model.seen = prior > 0
    # With the prior added in the loss, the network itself learns likelihoods, which is what the decoder needs.
    # Even a slight bias left in them would add up over the thousands of samples of a long phase.
    log_prior = (prior + 1e-9).log()
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=updates)
    for update, batch in enumerate(batches):
        progress(update / updates, "Training")
        log_posterior = (model.network(batch.steps) + log_prior).log_softmax(dim=-1)
        targets = F.one_hot(batch.labels, len(prior)).float().lerp(prior, LABEL_SMOOTHING)
        loss = -(batch.weights[..., None] * targets * log_posterior).sum()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        on_loss(loss.item())
