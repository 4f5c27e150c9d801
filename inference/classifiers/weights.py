"""Between torch's modules and a model folder's arrays."""

import torch
from torch import nn

from inference.model_folder import Weights


def weights_of(module: nn.Module) -> Weights:
    return {name: tensor.cpu().numpy() for name, tensor in module.state_dict().items()}


def load_weights(module: nn.Module, weights: Weights) -> None:
    module.eval().load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
