"""Fine-tuning one copy of an encoder on single frames, with a checkpoint after each epoch."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from inference.atomic import written_atomically
from inference.classifiers.stalnet.batches import rarity_weights
from inference.devices import MixedPrecision, best_device
from inference.features.augmentation import augment
from inference.features.encoder import Encoder
from inference.features.frame_store import FramePool, Frames
from inference.hierarchy import level_classes
from inference.progress import Progress
from inference.recording import LabelPath, Recording

EPOCHS = 3
BATCH = 32
MAX_FRAMES_PER_EPOCH = 50_000
LEARNING_RATE = 5e-5
TUNED_SHARE = 1 / 3  # of the weights, counting back from the output
ANCHOR_WEIGHT = 2.0
LABEL_SMOOTHING = 0.1


class EncoderFit:
    """Encoders tuned on different cases must give features that mean the same, since one classifier reads them all.

    So each class is pushed along a fixed direction that depends on no data, and everything else is anchored to the
    frozen encoder's features.
    """

    def __init__(
        self,
        encoder: Encoder,
        recordings: Sequence[Recording],
        frames: Sequence[Frames],
        paths: Sequence[LabelPath],
        max_frames_per_epoch: int = MAX_FRAMES_PER_EPOCH,
    ) -> None:
        self.device, self.encoder, self.pool = best_device(), encoder, FramePool(frames)
        self.labels = torch.from_numpy(np.concatenate([recording.labels for recording in recordings])).long()
        self.frozen = torch.from_numpy(np.concatenate([recording.features for recording in recordings])).float()
        self.centre, self.spread = self.frozen.mean(dim=0).to(self.device), float(self.frozen.std(dim=0).mean())
        self.level_classes = torch.from_numpy(level_classes(paths)).to(self.device)
        self.level_sizes = (self.level_classes.amax(dim=1) + 1).tolist()
        directions = torch.randn(sum(self.level_sizes), len(self.centre), generator=torch.Generator().manual_seed(0))
        self.directions = F.normalize(directions, dim=1).to(self.device)

        self.weights = rarity_weights(self.labels)
        distinct = min(sum(len(case.images) for case in frames), int(self.weights.count_nonzero()))
        self.updates_per_epoch = math.ceil(min(distinct, max_frames_per_epoch) / BATCH)

        layers = list(encoder.parameters())
        before = np.cumsum([layer.numel() for layer in layers])
        for layer, count in zip(layers, before, strict=True):
            layer.requires_grad_(bool(count > (1 - TUNED_SHARE) * before[-1]))
        self.optimiser = torch.optim.AdamW([layer for layer in layers if layer.requires_grad], LEARNING_RATE)
        self.precision = MixedPrecision(self.device)

    def run(self, seed: int, checkpoint: Path, progress: Progress, on_loss: Callable[[float], None]) -> Encoder:
        """Carries on from `checkpoint` if there is one, to the same result as if never stopped."""
        done = 0
        if checkpoint.exists():
            saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
            self.encoder.load_state_dict(saved["encoder"])
            self.optimiser.load_state_dict(saved["optimiser"])
            done = saved["epochs"]
        for epoch in range(done, EPOCHS):
            with torch.random.fork_rng():
                torch.manual_seed(seed * EPOCHS + epoch)
                self.run_epoch(epoch, progress, on_loss)
            state = {
                "encoder": self.encoder.state_dict(),
                "optimiser": self.optimiser.state_dict(),
                "epochs": epoch + 1,
            }
            with written_atomically(checkpoint) as draft:
                torch.save(state, draft)
        return self.encoder

    def run_epoch(self, epoch: int, progress: Progress, on_loss: Callable[[float], None]) -> None:
        for update in range(self.updates_per_epoch):
            done = (epoch + (update + 0.5) / self.updates_per_epoch) / EPOCHS
            progress(done, "Fine-tuning the encoder")
            self.optimiser.param_groups[0]["lr"] = LEARNING_RATE * min(10 * done, (1 + math.cos(math.pi * done)) / 2)
            on_loss(self.precision.step(self.optimiser, self._loss))

    def _loss(self) -> Tensor:
        samples = torch.multinomial(self.weights, BATCH, replacement=True)
        features = self.encoder(self.pool[samples], augment).float()
        logits = torch.split(F.linear((features - self.centre) / self.spread, self.directions), self.level_sizes, 1)
        targets = self.level_classes[:, self.labels[samples].to(self.device)]
        losses = [
            F.cross_entropy(*level, label_smoothing=LABEL_SMOOTHING) for level in zip(logits, targets, strict=True)
        ]
        drift = F.mse_loss(features, self.frozen[samples].to(self.device)) / self.spread**2
        return torch.stack(losses).mean() + ANCHOR_WEIGHT * drift
