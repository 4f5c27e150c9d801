"""Fitting a patch network on single frames."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from inference.classifiers.stalnet.batches import rarity_weights
from inference.classifiers.stalnet.patch_network import PatchNetwork
from inference.devices import MixedPrecision, best_device
from inference.progress import Progress
from inference.recording import UNLABELLED, Labels, Patches

BATCH = 12
KEPT_PATCHES = 0.55  # dropping the rest saves time, and stops the network from leaning on any one
BLOCK_RATE, HEAD_RATE = 2e-4, 4e-3
WEIGHT_DECAY = 0.05
LABEL_SMOOTHING = 0.05


def fit_patch_network(
    network: PatchNetwork,
    cases: Sequence[tuple[Patches, Labels]],
    level_sizes: Sequence[int],
    updates: int,
    progress: Progress,
    on_loss: Callable[[float], None],
) -> None:
    """Each case has its classes [levels, T], of which a frame shows one on each level."""
    classes = torch.from_numpy(np.hstack([labels for _, labels in cases]))
    weights = torch.stack([each / each.sum() for each in map(rarity_weights, classes)]).mean(dim=0)
    drawn = draw_batches(weights, updates)
    network.log_prior = torch.cat(
        [
            (torch.bincount(level[level != UNLABELLED], weights[level != UNLABELLED], size) + 1 / drawn.numel()).log()
            for level, size in zip(classes, level_sizes, strict=True)
        ]
    ).float()

    def loss(logits: Tensor, samples: Tensor) -> Tensor:
        by_level = torch.split(logits, list(level_sizes), dim=1)
        levels = zip(by_level, classes[:, samples].to(logits.device), strict=True)
        return torch.stack([F.cross_entropy(*level, label_smoothing=LABEL_SMOOTHING) for level in levels]).mean()

    optimise(network, [patches for patches, _ in cases], drawn, loss, progress, on_loss, "Learning the short labels")


def draw_batches(weights: Tensor, updates: int) -> Tensor:
    """[updates, BATCH] places among the samples that have these weights."""
    return torch.multinomial(weights, updates * BATCH, replacement=True).view(updates, BATCH)


def optimise(
    network: PatchNetwork,
    cases: Sequence[Patches],
    batches: Tensor,
    loss_of: Callable[[Tensor, Tensor], Tensor],
    progress: Progress,
    on_loss: Callable[[float], None],
    message: str,
) -> None:
    """Each batch names samples of the cases laid end to end, and `loss_of` takes their logits and that batch.

    Blocks that do not require gradients stay as they are.
    """
    device, updates = best_device(), len(batches)
    owners = np.repeat(np.arange(len(cases)), [len(patches.frame_of_sample) for patches in cases])
    frames = np.concatenate([patches.frame_of_sample for patches in cases])
    network.to(device).train()

    def loss(samples: Tensor) -> Tensor:
        tokens = torch.from_numpy(np.concatenate([cases[owners[at]][frames[[at]]] for at in samples.tolist()]))
        return loss_of(network(_thinned(tokens, network.prefix).to(device)), samples)

    head = [weight for name, weight in network.named_parameters() if not name.startswith("blocks.")]
    groups = [{"params": list(network.blocks.parameters())}, {"params": head}]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True)
    precision = MixedPrecision(device)
    for update, samples in enumerate(batches):
        progress(update / updates, message)
        done = (update + 0.5) / updates
        for group, rate in zip(optimiser.param_groups, (BLOCK_RATE, HEAD_RATE), strict=True):
            group["lr"] = rate * min(10 * done, (1 + np.cos(np.pi * done)) / 2)
        on_loss(precision.step(optimiser, partial(loss, samples), max_norm=1.0))


def _thinned(tokens: Tensor, prefix: int) -> Tensor:
    patches = tokens.shape[1] - prefix
    kept = torch.rand(len(tokens), patches).argsort(dim=1)[:, : max(round(KEPT_PATCHES * patches), 1)]
    return torch.cat([tokens[:, :prefix], tokens.take_along_dim(prefix + kept[..., None], dim=1)], dim=1)
