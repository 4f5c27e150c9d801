"""Labels from the patches of one frame. A class token sums up a scene, and drops the small thing that is an action."""

from collections.abc import Sequence
from copy import deepcopy
from hashlib import blake2b

import numpy as np
import torch
from torch import Tensor, nn

from inference.devices import best_device, half_precision
from inference.features.encoder import Encoder
from inference.progress import Progress, silent
from inference.recording import Floats, Patches

WIDTH = 128
TOP_PATCHES = 3
FRAMES_PER_BATCH = 16

# The scores of frames that have been looked at, by a hash of the first few numbers of each of their tokens.
Known = dict[bytes, Floats]
KEY_WIDTH, MAX_KNOWN = 8, 200_000


class PatchNetwork(nn.Module):
    """The encoder's last blocks, then a small network on each patch. A class scores by its best few, and by all."""

    log_prior: Tensor  # [classes]: how often training drew each

    def __init__(self, encoder: Encoder, classes: int) -> None:
        super().__init__()
        self.blocks, self.prefix, width = encoder.last_blocks()
        self.dropout = nn.Dropout(0.1)
        self.patch = nn.Sequential(nn.Linear(width, WIDTH), nn.GELU())
        self.best, self.mean, self.scene = (
            nn.Linear(WIDTH, classes),
            nn.Linear(WIDTH, classes),
            nn.Linear(width, classes),
        )
        nn.init.zeros_(self.mean.weight)
        nn.init.zeros_(self.scene.weight)
        self.register_buffer("log_prior", torch.zeros(classes))

    def forward(self, tokens: Tensor) -> Tensor:
        """[B, tokens, D] to the logits [B, classes], such as those of all the short levels side by side."""
        tokens = self.dropout(self.blocks(tokens))
        patches = self.patch(tokens[:, self.prefix :])
        best = self.best(patches).topk(min(TOP_PATCHES, patches.shape[1]), dim=1).values.mean(dim=1)
        logits: Tensor = best + self.mean(patches.mean(dim=1)) + self.scene(tokens[:, 0]) / 4
        return logits.float()

    @torch.inference_mode()
    def log_likelihood(self, patches: Patches, progress: Progress = silent, known: Known | None = None) -> Floats:
        """[T, classes], up to a constant per sample and level. Frames that are `known` cost little, and join them."""
        device, frames = best_device(), patches.frame_of_sample[-1] + 1
        self.to(device).eval()
        known = {} if known is None else known
        if len(known) > MAX_KNOWN:
            known.clear()
        logits = []
        for first in range(0, frames, FRAMES_PER_BATCH):
            progress(first / frames, "Looking closely")
            tokens = patches[np.arange(first, min(first + FRAMES_PER_BATCH, frames))]
            keys = [blake2b(frame[:, :KEY_WIDTH].tobytes(), digest_size=16).digest() for frame in tokens]
            if new := {key: place for place, key in enumerate(keys) if key not in known}:
                with half_precision(device):
                    scores = self(torch.from_numpy(tokens[list(new.values())]).to(device)) - self.log_prior
                known.update(zip(new, scores.cpu().numpy(), strict=True))
            logits += [known[key] for key in keys]
        return np.stack(logits)[patches.frame_of_sample]


def averaged(networks: Sequence[PatchNetwork]) -> PatchNetwork:
    """They began alike and have moved little, so the mean of their weights keeps what each has learned."""
    states, mean = [network.state_dict() for network in networks], deepcopy(networks[0])
    mean.load_state_dict({name: torch.stack([state[name] for state in states]).mean(dim=0) for name in states[0]})
    return mean
