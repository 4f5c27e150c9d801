"""Fitting one classifier to labelled recordings."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from inference.classifiers.stalnet.batches import Batches
from inference.classifiers.stalnet.sequence_model import SequenceModel
from inference.decoding.completeness import usual_length
from inference.devices import best_device
from inference.hierarchy import level_classes
from inference.progress import Progress
from inference.recording import UNLABELLED, LabelPath, Labels, Recording, segment_lengths

STEPS_PER_SHORT_SEGMENT = 16
UPDATES_PER_ROOT_STEP = 2  # a larger library gets more updates, but fewer passes
MIN_UPDATES = 40
LEARNING_RATE = 5e-3
WEIGHT_DECAY = 0.1
LABEL_SMOOTHING = 0.1


def fit_sequence_model(
    recordings: Sequence[Recording],
    paths: Sequence[LabelPath],
    seed: int,
    progress: Progress,
    on_loss: Callable[[float], None],
) -> SequenceModel:
    """Train on a GPU if there is one. The result is on the CPU, where a network this small is fast enough."""
    device = best_device()
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        classifier = SequenceModel(recordings[0].features.shape[1], torch.from_numpy(level_classes(paths)))
        steps = _learn_scaling(classifier, recordings).to(device)
        timelines = [_step_labels(recording.labels, int(classifier.stride)).to(device) for recording in recordings]
        labelled = sum(int((timeline != UNLABELLED).sum()) for timeline in timelines)
        updates = max(round(UPDATES_PER_ROOT_STEP * math.sqrt(labelled)), MIN_UPDATES)
        _optimise(classifier.to(device), Batches(steps, timelines, updates), updates, progress, on_loss)
    return classifier.cpu().eval()


def _learn_scaling(classifier: SequenceModel, recordings: Sequence[Recording]) -> Tensor:
    """Set the classifier's input statistics, and return all cases' scaled steps end to end."""
    timelines = [recording.labels for recording in recordings]
    classifier.stride.fill_(_stride(timelines))
    classifier.usual_length.fill_(usual_length(timelines))
    cases = [classifier.to_steps(recording.features) for recording in recordings]
    looks = torch.stack([case.mean(dim=0) for case in cases])
    classifier.usual_look = looks.mean(dim=0)
    steps = torch.cat([case.sub_(look) for case, look in zip(cases, looks, strict=True)])
    spread = steps.square().mean(dim=0).sqrt()
    classifier.spread = spread + 0.01 * spread.mean() + 1e-6  # a feature that hardly varies is not blown up
    return steps.div_(classifier.spread)


def _stride(timelines: Sequence[Labels]) -> int:
    """The coarsest step that still resolves the path whose segments are shortest."""
    labels, lengths = segment_lengths(timelines)
    shortest = min(np.median(lengths[labels == label]) for label in np.unique(labels))
    return max(int(shortest) // STEPS_PER_SHORT_SEGMENT, 1)


def _step_labels(labels: Labels, stride: int) -> Tensor:
    """The label at the middle of each step."""
    return torch.tensor(labels.take(np.arange(0, len(labels), stride) + stride // 2, mode="clip"), dtype=torch.long)


def _optimise(
    classifier: SequenceModel, batches: Batches, updates: int, progress: Progress, on_loss: Callable[[float], None]
) -> None:
    prior = batches.path_shares(len(classifier.seen))
    classifier.seen = prior > 0
    # With the prior added in the loss, the network itself learns likelihoods, which is what the decoder needs.
    # Even a slight bias left in them would add up over the thousands of samples of a long phase.
    log_prior = (prior + 1e-9).log()
    optimiser = torch.optim.AdamW(classifier.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=updates)
    for update, batch in enumerate(batches):
        progress(update / updates, "Training")
        log_posterior = (classifier.network(batch.steps) + log_prior).log_softmax(dim=-1)
        targets = F.one_hot(batch.labels, len(prior)).float().lerp(prior, LABEL_SMOOTHING)
        loss = -(batch.weights[..., None] * targets * log_posterior).sum()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        on_loss(loss.item())
