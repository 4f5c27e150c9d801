"""The temporal classifier: a STALNet, with the scaling of what goes in and comes out."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inference.classifiers.stalnet.network import STALNet
from inference.decoding.completeness import completeness
from inference.recording import Floats

SAMPLES_PER_BATCH = 128  # few enough to stay in the processor's cache


class SequenceModel(nn.Module):
    """The decoder knows a classifier only by `log_likelihood`."""

    stride: Tensor  # samples averaged into one step of the network
    usual_length: Tensor  # of a training case, in samples
    usual_look: Tensor  # [D], the mean of the training cases' mean features
    spread: Tensor  # [D], the standard deviation of features within a case
    seen: Tensor  # [K], whether training met each path

    def __init__(self, features: int, level_classes: Tensor) -> None:
        super().__init__()
        self.network = STALNet(features, level_classes)
        self.register_buffer("stride", torch.tensor(1))
        self.register_buffer("usual_length", torch.tensor(1.0))
        self.register_buffer("usual_look", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))
        self.register_buffer("seen", torch.ones(level_classes.shape[1], dtype=torch.bool))

    @torch.inference_mode()
    def log_likelihood(self, features: Floats) -> Floats:
        """One recording's features [T, D] to each path's log-likelihood [T, K], up to a constant per sample."""
        steps = self.to_steps(features)
        look = self.usual_look.lerp(steps.mean(dim=0), completeness(len(features), float(self.usual_length)))
        logits = self.network(steps.sub_(look).div_(self.spread)[None]).mean(dim=0)[0]
        samples = F.interpolate(self._floored(logits).T[None], scale_factor=int(self.stride), mode="linear")[0].T
        return np.ascontiguousarray(samples[: len(features)].numpy())

    @torch.inference_mode()
    def causal_log_likelihood(self, features: Floats) -> Floats:
        """The same from each sample alone, centred on the mean so far.

        The LSTM learned to read both ways. Given only the past, it does worse than the head that reads a step alone.
        """
        logits, sums = [], torch.zeros(1, features.shape[1])
        for first in range(0, len(features), SAMPLES_PER_BATCH):
            samples = torch.tensor(features[first : first + SAMPLES_PER_BATCH], dtype=torch.float32)
            sums, counts = sums[-1] + samples.cumsum(dim=0), first + 1 + torch.arange(len(samples))[:, None]
            look = self.usual_look.lerp(sums / counts, (counts / self.usual_length).clamp(max=1))
            logits.append(self.network.frame_heads(self.network.embed((samples - look) / self.spread)))
        return self._floored(torch.cat(logits)).numpy()

    def _floored(self, logits: Tensor) -> Tensor:
        """Training says nothing about a path that it never met, so such a path may not outrank the others."""
        return logits.where(self.seen, logits.amin(dim=1, keepdim=True))

    def to_steps(self, features: Floats) -> Tensor:
        """Average each `stride` samples, repeating the last sample to fill the last step."""
        stride = int(self.stride)
        padded = np.pad(features, ((0, -len(features) % stride), (0, 0)), mode="edge")
        steps = torch.from_numpy(padded).float()
        return steps.view(-1, stride, steps.shape[1]).mean(dim=1) if stride > 1 else steps
