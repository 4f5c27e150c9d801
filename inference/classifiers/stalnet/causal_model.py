"""The classifier of single frames that a causal pre-label takes its top level from."""

import torch
from torch import Tensor, nn

from inference.classifiers.stalnet.network import WIDTH, embedding
from inference.classifiers.stalnet.step_model import StepModel

USUAL_LOOK_WEIGHT = 0.5  # in usual cases


class CausalModel(StepModel):
    """It learns from frames centred on the look so far, as it will meet them.

    Early in a case that look is mostly the first phases', which misleads a network that learned from whole cases.
    """

    def __init__(self, features: int, classes: int) -> None:
        super().__init__(features, classes)
        self.network = nn.Sequential(embedding(features), nn.Linear(WIDTH, classes))

    def centred(self, steps: Tensor) -> Tensor:
        counts = torch.arange(1, len(steps) + 1)[:, None]
        return steps - self.look_so_far(self.stride * steps.cumsum(dim=0), self.stride * counts)

    def look_so_far(self, sums: Tensor, counts: Tensor) -> Tensor:
        """Their mean, as if some of a usual case had come before them."""
        imagined = USUAL_LOOK_WEIGHT * self.usual_length
        return (sums + imagined * self.usual_look) / (counts + imagined)

    def read_alone(self, scaled: Tensor) -> Tensor:
        logits: Tensor = self.network(scaled)
        return logits
