"""The temporal classifier: a STALNet, with the scaling of what goes in and comes out."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from inference.classifiers.stalnet.network import STALNet
from inference.classifiers.stalnet.step_model import StepModel
from inference.decoding.completeness import completeness
from inference.recording import Floats


class SequenceModel(StepModel):
    """The decoder knows a classifier only by `log_likelihood`."""

    network: STALNet

    def __init__(self, features: int, level_classes: Tensor) -> None:
        super().__init__(features, level_classes.shape[1])
        self.network = STALNet(features, level_classes)

    @torch.inference_mode()
    def log_likelihood(self, features: Floats) -> Floats:
        """One recording's features [T, D] to each path's log-likelihood [T, K], up to a constant per sample."""
        steps = self.to_steps(features)
        look = self.usual_look.lerp(steps.mean(dim=0), completeness(len(features), float(self.usual_length)))
        logits = self.network(steps.sub_(look).div_(self.spread)[None]).mean(dim=0)[0]
        samples = F.interpolate(self._floored(logits).T[None], scale_factor=int(self.stride), mode="linear")[0].T
        return np.ascontiguousarray(samples[: len(features)].numpy())

    def centred(self, steps: Tensor) -> Tensor:
        return steps - steps.mean(dim=0)

    def look_so_far(self, sums: Tensor, counts: Tensor) -> Tensor:
        return self.usual_look.lerp(sums / counts, (counts / self.usual_length).clamp(max=1))

    def read_alone(self, scaled: Tensor) -> Tensor:
        """The LSTM learned to read both ways. Given only the past, it does worse than this head."""
        logits: Tensor = self.network.frame_heads(self.network.embed(scaled))
        return logits
