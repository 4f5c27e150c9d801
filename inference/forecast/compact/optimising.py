"""The training loop that both networks share."""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor

from inference.progress import Progress

BATCH = 128


def optimise(
    weights: Mapping[str, Tensor],
    decays: Mapping[str, float],
    loss: Callable[[], Tensor],
    updates: int,
    learning_rate: float,
    progress: Progress,
) -> None:
    """Changes the weights in place. `loss` draws a new batch each time."""
    groups = [
        {"params": [weights[name].requires_grad_() for name in weights if decays[name] == each], "weight_decay": each}
        for each in sorted(set(decays.values()))
    ]
    optimiser = torch.optim.Adam(groups, fused=True)
    rates = torch.optim.lr_scheduler.OneCycleLR(optimiser, learning_rate, total_steps=updates, pct_start=0.12)
    for update in range(updates):
        progress(update / updates, "Training the forecaster")
        optimiser.zero_grad()
        loss().backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        rates.step()
