"""Fitting a patch network to events, any number of which a frame may show."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from inference.classifiers.stalnet.batches import rarity_weights
from inference.classifiers.stalnet.patch_fit import draw_batches, optimise
from inference.classifiers.stalnet.patch_network import PatchNetwork
from inference.events.cases import PRESENT
from inference.progress import Progress
from inference.recording import UNLABELLED, Labels, Patches

RARITY_POWER = 1.5  # of weights that fall with the root of a type's length


def fit_close_up(
    network: PatchNetwork,
    cases: Sequence[tuple[Patches, Labels]],
    updates: int,
    progress: Progress,
    on_loss: Callable[[float], None],
) -> None:
    """Each case has its presence [types, T]. The network learns the log of each type's likelihood ratio."""
    presence = torch.from_numpy(np.hstack([own for _, own in cases]))
    weights = torch.stack(list(map(rarity_weights, presence))).amax(dim=0) ** RARITY_POWER
    reviewed = (presence != UNLABELLED).T.float()
    shares = torch.cat([_shares_of_frames(*case) for case in cases])
    log_odds = ((weights @ (shares * reviewed)) / (weights @ reviewed + 1e-9)).logit(eps=1e-3)

    def loss(logits: Tensor, samples: Tensor) -> Tensor:
        targets, counted, prior = (each.to(logits.device) for each in (shares[samples], reviewed[samples], log_odds))
        return F.binary_cross_entropy_with_logits(logits + prior, targets, counted, reduction="sum") / counted.sum()

    batches = draw_batches(weights, updates)
    optimise(network, [patches for patches, _ in cases], batches, loss, progress, on_loss, "Learning the events")


def _shares_of_frames(patches: Patches, presence: Labels) -> Tensor:
    """[T, types]. A frame that stands for several samples has one target: the share of them that show the type."""
    frames = patches.frame_of_sample
    present, reviewed = (
        np.stack([np.bincount(frames, row)[frames] for row in mask], axis=1)
        for mask in (presence == PRESENT, presence != UNLABELLED)
    )
    return torch.from_numpy(present / np.maximum(reviewed, 1)).float()
