"""A classifier that says which instrument a picture shows. It shares no network with what draws previews."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np
import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inference.devices import half_precision
from inference.forecast.case_video import CaseVideo
from inference.forecast.loop import Image
from inference.recording import Labels

NETWORK, STAGE, SIZE = "convnext_tiny.in12k_ft_in1k", 2, (192, 320)
FRAMES_OF_A_NAME, SECONDS_APART = 60, 4  # in each case
HIDDEN, BEST_PLACES, UPDATES, BATCH = 64, 6, 300, 32
CPU = torch.device("cpu")


class Judge:
    """A small MLP on each place in a frozen ConvNeXt's map, pooled over the best places. It learns from real frames."""

    def __init__(self, cases: Sequence[CaseVideo], names: Labels) -> None:
        """`names` numbers each label's instrument."""
        self._network: Any = timm.create_model(NETWORK, pretrained=True, features_only=True, out_indices=[STAGE]).eval()
        random, self._count = np.random.default_rng(0), int(names.max()) + 1
        maps, truths, owners = [], [], []
        for case in cases:
            seconds = np.flatnonzero(case.usable)
            seconds = random.permutation(seconds[seconds % SECONDS_APART == 1])
            shown = names[case.recording.labels[seconds]]
            chosen = np.concatenate([np.flatnonzero(shown == name)[:FRAMES_OF_A_NAME] for name in range(self._count)])
            maps.append(self.look(case.frames(seconds[chosen].tolist(), SIZE)))
            truths += shown[chosen].tolist()
            owners += [case.id] * len(chosen)
        self._maps, self._truths, self._owners = torch.cat(maps), torch.tensor(truths), np.array(owners)
        self._trained_without = cache(self._train)

    @torch.no_grad()
    def look(self, pictures: Iterable[Image]) -> Tensor:
        """[N, places, width]"""
        config, maps = self._network.pretrained_cfg, []
        mean, spread = (torch.tensor(config[name]).view(3, 1, 1) for name in ("mean", "std"))
        for batch in torch.split(torch.from_numpy(np.stack(list(pictures))), 8):
            pixels = F.interpolate(batch.permute(0, 3, 1, 2) / 255, SIZE, mode="area")
            with half_precision(CPU):
                maps.append(self._network((pixels - mean) / spread)[0].flatten(2).mT.bfloat16())
        return F.layer_norm(torch.cat(maps), maps[0].shape[-1:])

    @torch.no_grad()
    def verdicts(self, maps: Tensor, unseen: Iterable[int]) -> Labels:
        """By a classifier that learned nothing from the cases with these ids."""
        return np.asarray(self._trained_without(frozenset(unseen))(maps).argmax(dim=1))

    @torch.enable_grad()
    def _train(self, unseen: frozenset[int]) -> nn.Module:
        torch.manual_seed(0)
        allowed = torch.from_numpy(np.flatnonzero(~np.isin(self._owners, list(unseen))))
        chances = 1 / torch.bincount(self._truths[allowed])[self._truths[allowed]]
        head = _Head(self._maps[allowed[::9]].float(), self._count)
        optimiser = torch.optim.AdamW(head.parameters(), 2e-3, weight_decay=0.1, fused=True)
        rates = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, UPDATES)
        for batch in allowed[torch.multinomial(chances, UPDATES * BATCH, replacement=True)].view(UPDATES, BATCH):
            optimiser.zero_grad()
            torch.autograd.backward(F.cross_entropy(head(self._maps[batch]), self._truths[batch], label_smoothing=0.1))
            optimiser.step()
            rates.step()
        return head


class _Head(nn.Module):
    def __init__(self, sample: Tensor, count: int) -> None:
        super().__init__()
        self.mean, self.spread = sample.mean(dim=(0, 1)).bfloat16(), sample.std(dim=(0, 1)).bfloat16()
        self.layers = nn.Sequential(nn.Linear(len(self.mean), HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, count))

    def forward(self, maps: Tensor) -> Tensor:
        with torch.autocast("cpu"):
            logits: Tensor = self.layers((maps - self.mean) / self.spread)
        return logits.float().topk(BEST_PLACES, dim=1).values.mean(dim=1)
