"""The paper's network above the encoder: a window of frame features in, one set of logits per level out."""

import numpy as np
import torch
from torch import Tensor, nn

from inference.classifiers.paper.settings import PaperSettings
from inference.devices import best_device, half_precision
from inference.recording import Floats

WINDOWS_PER_BATCH = 256


class AdaptiveLSTM(nn.Module):
    """As many LSTMs as the window has frames. Each reads all of it, and attention pools their final states."""

    def __init__(self, features: int, settings: PaperSettings) -> None:
        super().__init__()
        self.lstms = nn.ModuleList(
            nn.LSTM(features, settings.width, settings.layers, batch_first=True) for _ in range(settings.window)
        )
        self.attention = nn.Linear(settings.width, 1)

    def forward(self, windows: Tensor) -> Tensor:
        states = torch.stack([lstm(windows)[0][:, -1] for lstm in self.lstms], dim=1)
        pooled: Tensor = (self.attention(states).softmax(dim=1) * states).sum(dim=1)
        return pooled


class WindowNetwork(nn.Module):
    level_classes: Tensor  # [levels, K]

    def __init__(self, features: int, level_classes: Tensor, settings: PaperSettings) -> None:
        super().__init__()
        self.settings = settings
        self.register_buffer("level_classes", level_classes, persistent=False)
        self.level_sizes = (level_classes.amax(dim=1) + 1).tolist()
        self.temporal = AdaptiveLSTM(features, settings) if settings.window > 1 else nn.Flatten()
        width = settings.width if settings.window > 1 else features
        self.head = nn.Sequential(nn.Mish(), nn.BatchNorm1d(width), nn.Linear(width, sum(self.level_sizes)))

    def forward(self, windows: Tensor) -> list[Tensor]:
        """[B, window, D] to the logits of each level."""
        return list(torch.split(self.head(self.temporal(windows)).float(), self.level_sizes, dim=1))

    @torch.inference_mode()
    def log_likelihood(self, features: Floats, *, causal: bool = False) -> Floats:
        """[T, D] to log-probabilities [T, K] over valid paths, each sample from the window around it.

        If `causal`, the window's middle frame also stands for those that are still to come.
        """
        device, hop = best_device(), self.settings.hop
        samples = torch.as_tensor(features, dtype=torch.float32, device=device)
        centres = torch.arange(0, len(samples), hop, device=device) + (0 if causal else hop // 2)
        self.to(device)
        scores = []
        for batch in torch.split(centres, WINDOWS_PER_BATCH):
            windows = window_around(batch, self.settings.window).clamp(0, len(samples) - 1)
            with half_precision(device):
                logits = self(samples[windows.minimum(batch[:, None]) if causal else windows])
            levels = zip(logits, self.level_classes, strict=True)
            scores.append(torch.stack([level.log_softmax(dim=1)[:, classes] for level, classes in levels]).sum(dim=0))
        per_window = torch.cat(scores).log_softmax(dim=1).cpu().numpy()
        return np.repeat(per_window, hop, axis=0)[: len(features)]


def window_around(centres: Tensor, window: int) -> Tensor:
    return centres[:, None] + torch.arange(window, device=centres.device) - window // 2
