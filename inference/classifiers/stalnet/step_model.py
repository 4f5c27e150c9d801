"""What the networks over frame features share: the scaling of what goes in and comes out."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor, nn

from inference.recording import Floats

SAMPLES_PER_BATCH = 128  # few enough to stay in the processor's cache


class StepModel(nn.Module, ABC):
    network: nn.Module  # from scaled steps [B, T, D] to logits [..., B, T, K]
    stride: Tensor  # samples averaged into one step of the network
    usual_length: Tensor  # of a training case, in samples
    usual_look: Tensor  # [D], the mean of the training cases' mean features
    spread: Tensor  # [D], the standard deviation of centred features
    seen: Tensor  # [K], whether training met each path

    def __init__(self, features: int, paths: int) -> None:
        super().__init__()
        self.register_buffer("stride", torch.tensor(1))
        self.register_buffer("usual_length", torch.tensor(1.0))
        self.register_buffer("usual_look", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))
        self.register_buffer("seen", torch.ones(paths, dtype=torch.bool))

    @abstractmethod
    def centred(self, steps: Tensor) -> Tensor:
        """A training case's steps [T, D], less the patient's own look."""

    @abstractmethod
    def look_so_far(self, sums: Tensor, counts: Tensor) -> Tensor:
        """The patient's look [T, D], guessed from the sum [T, D] of the first so many [T, 1] samples."""

    @abstractmethod
    def read_alone(self, scaled: Tensor) -> Tensor:
        """[T, D] to logits [T, K], each row from that row alone."""

    @torch.inference_mode()
    def causal_log_likelihood(self, features: Floats) -> Floats:
        """[T, K], up to a constant per sample. Each is read alone, centred on the look so far."""
        logits, sums = [], torch.zeros(1, features.shape[1])
        for first in range(0, len(features), SAMPLES_PER_BATCH):
            samples = torch.tensor(features[first : first + SAMPLES_PER_BATCH], dtype=torch.float32)
            sums, counts = sums[-1] + samples.cumsum(dim=0), first + 1 + torch.arange(len(samples))[:, None]
            logits.append(self.read_alone((samples - self.look_so_far(sums, counts)) / self.spread))
        return self._floored(torch.cat(logits)).numpy()

    def to_steps(self, features: Floats) -> Tensor:
        """Average each `stride` samples, repeating the last sample to fill the last step."""
        stride = int(self.stride)
        padded = np.pad(features, ((0, -len(features) % stride), (0, 0)), mode="edge")
        steps = torch.from_numpy(padded).float()
        return steps.view(-1, stride, steps.shape[1]).mean(dim=1) if stride > 1 else steps

    def _floored(self, logits: Tensor) -> Tensor:
        """Training says nothing about a path that it never met, so such a path may not outrank the others."""
        return logits.where(self.seen, logits.amin(dim=1, keepdim=True))
