"""The paper's training: a weighted loss over the levels, Ranger, a learning-rate finder, and sliced rates."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from timm.optim import Lookahead  # type: ignore[attr-defined]
from torch import Tensor, nn
from torch.nn import functional as F

from inference.classifiers.paper.network import WindowNetwork, window_around
from inference.classifiers.stalnet.batches import rarity_weights
from inference.devices import MixedPrecision, best_device
from inference.progress import Progress, within
from inference.recording import Labels

FINDER_RATES = np.geomspace(1e-5, 1, 24)
# Each slice of layers, counting back from the head, learns this much more slowly.
SLICE_RATIO = 2.6
ENCODER_SLICES = 3
FLAT_SHARE = 0.75

Inputs = Callable[[Tensor], Tensor]  # sample numbers [B, window] to their features [B, window, D]


class WindowFit:
    """One network on one set of timelines. With `encoder`, whose output `inputs` gives, that learns too."""

    def __init__(
        self,
        classifier: WindowNetwork,
        timelines: Sequence[Labels],
        inputs: Inputs,
        encoder: nn.Module | None = None,
    ) -> None:
        self.device = best_device()
        self.classifier, self.inputs = classifier.to(self.device), inputs
        self.modules = nn.ModuleList([classifier, *([encoder] if encoder else [])])
        early = list(encoder.parameters()) if encoder else []
        cuts = np.linspace(0, len(early), ENCODER_SLICES + 1).astype(int)
        slices = [early[start:stop] for start, stop in zip(cuts, cuts[1:], strict=False)]  # noqa: RUF007
        slices += [list(classifier.temporal.parameters()), list(classifier.head.parameters())]
        self.slices = [layers for layers in slices if layers]

        self.labels = torch.from_numpy(np.concatenate(timelines)).long()
        lengths = torch.tensor([len(timeline) for timeline in timelines])
        self.case_ends = lengths.cumsum(0).repeat_interleave(lengths)
        self.case_starts = self.case_ends - lengths.repeat_interleave(lengths)
        self.weights = rarity_weights(self.labels)  # as the paper suggests for rare classes
        # Levels with more classes are harder, and weigh more.
        sizes = torch.tensor(classifier.level_sizes, dtype=torch.float32).log1p()
        self.level_weights = (sizes / sizes.sum()).tolist()

    def run(self, progress: Progress, on_loss: Callable[[float], None]) -> WindowNetwork:
        settings = self.classifier.settings
        windows = settings.epochs * int(self.weights.count_nonzero()) / settings.window
        updates = max(math.ceil(windows / settings.batch), len(FINDER_RATES))
        searching = len(FINDER_RATES) / (len(FINDER_RATES) + updates)
        self.modules.train()
        rate = self.find_rate(within(progress, 0, searching))
        # Flat, then cosine: the schedule that Ranger is used with.
        annealed = np.clip((np.arange(updates) / updates - FLAT_SHARE) / (1 - FLAT_SHARE), 0, 1)
        for update, loss in enumerate(self.steps(rate * (1 + np.cos(np.pi * annealed)) / 2)):
            within(progress, searching, 1)(update / updates, "Training")
            on_loss(loss)
        self.modules.eval().zero_grad()
        return self.classifier

    def find_rate(self, progress: Progress) -> float:
        """A tenth of the rate at which the loss was lowest while the rate rose. The weights are then put back."""
        start = copy.deepcopy(self.modules.state_dict())
        losses: list[float] = []
        for loss in self.steps(FINDER_RATES):
            progress(len(losses) / len(FINDER_RATES), "Finding a learning rate")
            if not loss < 4 * min(losses, default=math.inf):
                break
            losses.append(loss if not losses else 0.7 * losses[-1] + 0.3 * loss)
        self.modules.load_state_dict(start)
        return float(FINDER_RATES[np.argmin(losses)] / 10)

    def steps(self, rates: Sequence[float] | np.ndarray) -> Iterator[float]:
        """Takes one step at each rate, with a fresh optimiser, and yields its loss."""
        groups = [{"params": layers} for layers in self.slices]
        ranger = Lookahead(
            torch.optim.RAdam(groups, betas=(0.95, 0.99), weight_decay=0.01, decoupled_weight_decay=True)
        )  # type: ignore[no-untyped-call]
        precision = MixedPrecision(self.device)
        for rate in rates:
            for depth, group in enumerate(reversed(ranger.param_groups)):
                group["lr"] = float(rate) / SLICE_RATIO**depth
            yield precision.step(ranger, self._loss)

    def _loss(self) -> Tensor:
        centres = torch.multinomial(self.weights, self.classifier.settings.batch, replacement=True)
        windows = window_around(centres, self.classifier.settings.window)
        logits = self.classifier(
            self.inputs(windows.clamp(self.case_starts[centres, None], self.case_ends[centres, None] - 1))
        )
        targets = self.classifier.level_classes[:, self.labels[centres].to(self.device)]
        levels = zip(self.level_weights, logits, targets, strict=True)
        return torch.stack([weight * F.cross_entropy(level, target) for weight, level, target in levels]).sum()
