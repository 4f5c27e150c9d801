"""Drawing balanced, augmented windows or single steps of a training set."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from inference.recording import UNLABELLED

WINDOW = 32
WINDOWS_PER_BATCH = 32
MIN_WINDOWS_PER_BATCH, STEPS_PER_WINDOW_DRAWN = 4, 8  # a few minutes of video would fill a whole batch with repeats
SPEEDS = (0.7, 2.8)  # windows play at a speed in this range, as surgeons differ in pace
# Noise is made of other frames, so it lies along the directions in which real footage varies.
WINDOW_NOISE = 0.4  # the same over a window, like another patient's look
FRAME_NOISE = 0.7  # different at each step, like smoke or a passing instrument
SINGLE_STEPS_PER_BATCH, SINGLE_STEP_NOISE = 512, 0.4


@dataclass(frozen=True, eq=False)
class Batch:
    steps: Tensor  # [B, T, D]
    labels: Tensor  # [B, T]
    weights: Tensor  # [B, T], zero where unlabelled; a batch's add up to 1 on average


class Windows:
    """All windows are drawn ahead, so that each path's exact share of the loss is known before training."""

    def __init__(self, steps: Tensor, timelines: list[Tensor], count: int) -> None:
        """`steps` holds the cases of `timelines` end to end, centred and scaled."""
        self._steps = steps
        self._labels = torch.cat(timelines).clamp(min=0)
        # Case by case, so that one patient's long phase cannot dominate.
        wanted = torch.cat([rarity_weights(timeline) for timeline in timelines])
        windows = min(max(len(steps) // STEPS_PER_WINDOW_DRAWN, MIN_WINDOWS_PER_BATCH), WINDOWS_PER_BATCH)
        self._windows = _random_windows(wanted, count * windows).view(count, -1, WINDOW)
        # A step is drawn about as often as its neighbourhood is wanted. The weight makes up the difference.
        weights = wanted / (F.avg_pool1d(wanted[None], WINDOW + 1, stride=1, padding=WINDOW // 2)[0] + 1e-9)
        self._weights = weights * count / weights[self._windows].sum()

    def __iter__(self) -> Iterator[Batch]:
        for windows in self._windows:
            steps = self._steps[windows]
            steps.add_(self._random_steps(len(windows), 4).sum(dim=1, keepdim=True) / 2, alpha=WINDOW_NOISE)
            steps.add_(self._random_steps(*windows.shape), alpha=FRAME_NOISE)
            yield Batch(steps, self._labels[windows], self._weights[windows])

    def path_shares(self, paths: int) -> Tensor:
        drawn = self._windows.flatten()
        return torch.bincount(self._labels[drawn], self._weights[drawn], minlength=paths) / len(self._windows)

    def _random_steps(self, *shape: int) -> Tensor:
        return self._steps[torch.randint(len(self._steps), shape, device=self._steps.device)]


class SingleSteps:
    """For a network without context, which learns more steadily from steps that have nothing to do with each other."""

    def __init__(self, steps: Tensor, timelines: list[Tensor], count: int) -> None:
        self._steps, self._labels = steps, torch.cat(timelines)
        wanted = torch.cat([rarity_weights(timeline) for timeline in timelines])
        size = min(len(steps), SINGLE_STEPS_PER_BATCH)
        self._drawn = torch.multinomial(wanted, count * size, replacement=True).view(count, size, 1)

    def __iter__(self) -> Iterator[Batch]:
        for drawn in self._drawn:
            noise = self._steps[torch.randint_like(drawn, len(self._steps))]
            steps = self._steps[drawn].add_(noise, alpha=SINGLE_STEP_NOISE)
            yield Batch(steps, self._labels[drawn], steps.new_full(drawn.shape, 1 / len(drawn)))

    def path_shares(self, paths: int) -> Tensor:
        return torch.bincount(self._labels[self._drawn.flatten()], minlength=paths) / self._drawn.numel()


Batches = Windows | SingleSteps


def rarity_weights(timeline: Tensor) -> Tensor:
    """For drawing samples, so that a path's share grows only with the root of its length."""
    _, inverse, counts = torch.unique(timeline, return_inverse=True, return_counts=True)
    weights: Tensor = counts[inverse].rsqrt() * (timeline != UNLABELLED)
    return weights


def _random_windows(weights: Tensor, count: int) -> Tensor:
    """[count, WINDOW] indices. A window may run on into the next case, which teaches that anything can follow."""
    centres = torch.multinomial(weights, count, replacement=True)[:, None]
    slowest, fastest = SPEEDS
    speeds = slowest * (fastest / slowest) ** torch.rand(count, 1, device=weights.device)
    offsets = speeds * (torch.arange(WINDOW, device=weights.device) - WINDOW // 2)
    return (centres + offsets.round().long()) % len(weights)
