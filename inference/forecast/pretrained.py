"""What the VLM agents and the generator share: loading by name, and training a small part of a large model."""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn

from inference.errors import InferenceError
from inference.recording import Floats


def from_pretrained(load: Callable[..., Any], name: str, **options: Any) -> Any:
    """Calls a Hugging Face loader. The cache is asked first, so that a machine without internet never waits."""
    try:
        try:
            return load(name, local_files_only=True, **options)
        except OSError:
            return load(name, **options)
    except Exception as error:  # the libraries raise many types, and each means the same to the user
        raise InferenceError(
            f"{name} could not be loaded. Give the name of a model on the Hugging Face hub, or a folder that holds "
            f"one. ({str(error).splitlines()[0] if str(error) else type(error).__name__})"
        ) from error


def trainable(module: nn.Module) -> dict[str, nn.Parameter]:
    return {name: parameter for name, parameter in module.named_parameters() if parameter.requires_grad}


def trained_weights(module: nn.Module) -> dict[str, Floats]:
    return {name: parameter.detach().float().cpu().numpy() for name, parameter in trainable(module).items()}


def restore(module: nn.Module, weights: dict[str, Floats]) -> None:
    if {name: array.shape for name, array in weights.items()} != {n: p.shape for n, p in trainable(module).items()}:
        raise InferenceError("The saved weights do not fit their base model, which must have changed since training.")
    module.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()}, strict=False)
