"""Drawing the next frame by denoising, given the last one and the predicted state."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from inference.devices import best_device, half_precision
from inference.forecast.case_video import CaseVideo
from inference.forecast.generation.diffusion.backbones import StableDiffusion3, load_backbone
from inference.forecast.generation.protocol import Picture
from inference.forecast.loop import Image
from inference.forecast.pretrained import restore, trainable, trained_weights
from inference.forecast.saved import Saved
from inference.forecast.schedule import Schedule
from inference.forecast.tree import Tree

REALISM_WEIGHT = 0.5
# The share of examples shown without their state, which is what guidance steers away from.
UNCONDITIONAL_SHARE = 0.1


class DiffusionGenerator(nn.Module):
    """The state reaches the network through cross-attention: a token for each level, and one for the step size."""

    def __init__(self, checkpoint: str, tree: Tree, schedule: Schedule) -> None:
        super().__init__()
        self.checkpoint, self.tree, self.schedule = checkpoint, tree, schedule
        self.backbone = load_backbone(checkpoint)
        self.node_tokens = nn.Embedding(len(tree.nodes), self.backbone.token_width)
        self.step_tokens = nn.Embedding(len(schedule.sizes), self.backbone.token_width)
        for parameter in trainable(self).values():
            parameter.data = parameter.data.float()  # small updates vanish in 16 bits
        self.device = best_device()
        self.to(self.device).eval()

    @property
    def size(self) -> tuple[int, int]:
        return self.backbone.size

    def scene(self, case: CaseVideo, second: int, state: int | None) -> "DiffusionScene":
        return DiffusionScene(self, case.frames([second], self.size)[0], torch.Generator().manual_seed(second))

    @torch.inference_mode()
    def draw(self, image: Image, seconds: int, state: int, random: torch.Generator | None = None) -> Image:
        """What follows `image`, which has the backbone's size, after so many seconds."""
        backbone = self.backbone
        scheduler = type(backbone.scheduler).from_config(backbone.scheduler.config)
        scheduler.set_timesteps(backbone.sampling_steps, device=self.device)
        with half_precision(self.device):
            previous = backbone.encode(self._pixels(image[None]))
            tokens = self._tokens([state] * 2, [seconds] * 2, torch.tensor([True, False]))
            latents = torch.randn(previous.shape, generator=random).to(self.device)
            for timestep in scheduler.timesteps:
                both = backbone(latents.repeat(2, 1, 1, 1), previous.repeat(2, 1, 1, 1), timestep.expand(2), tokens)
                told, untold = both.float().chunk(2)
                latents = scheduler.step(untold + backbone.guidance * (told - untold), timestep, latents).prev_sample
            pixels = backbone.decode(latents)[0].float().clamp(-1, 1)
        return (127.5 * (pixels + 1)).round().byte().permute(1, 2, 0).contiguous().cpu().numpy()

    def loss(self, before: NDArray[np.uint8], after: NDArray[np.uint8], states: Any, seconds: Any) -> Tensor:
        """The denoising loss, plus a realism term: the denoised frame should have the real one's amount of detail."""
        with half_precision(self.device):
            with torch.no_grad():
                previous, clean = (self.backbone.encode(self._pixels(images)) for images in (before, after))
            timesteps, signal, spread = self._noise_levels(len(clean))
            noise = torch.randn_like(clean)
            noisy = signal * clean + spread * noise
            tokens = self._tokens(states, seconds, torch.rand(len(clean)) >= UNCONDITIONAL_SHARE)
            prediction = self.backbone(noisy, previous, timesteps, tokens).float()
        # Every kind of target is a mixture of the clean latents and the noise, so the first can be solved for.
        targets: dict[str, tuple[Any, Any]] = {
            "sample": (1, 0),
            "epsilon": (0, 1),
            "v_prediction": (-spread, signal),
            "flow": (-1, 1),
        }
        of_clean, of_noise = targets[self.backbone.scheduler.config.get("prediction_type", "flow")]
        determinant = of_noise * signal - of_clean * spread
        denoised = (of_noise * noisy - spread * prediction) / determinant
        # Where solving magnifies the prediction's errors, the realism term counts for less.
        trust = (determinant / spread).abs().clamp(max=1)
        realism: Tensor = (trust * (_detail(denoised) - _detail(clean)).abs()).mean()
        return F.mse_loss(prediction, of_clean * clean + of_noise * noise) + REALISM_WEIGHT * realism

    def save(self, folder: Path, provenance: dict[str, Any]) -> None:
        details = provenance | {"checkpoint": self.checkpoint}
        Saved("a generator", self.tree, self.schedule, details, trained_weights(self)).write(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = Saved.read(folder, "a generator")
        generator = cls(saved.details["checkpoint"], saved.tree, saved.schedule)
        restore(generator, saved.weights)
        return generator

    def _pixels(self, images: NDArray[np.uint8]) -> Tensor:
        return torch.from_numpy(images).to(self.device).permute(0, 3, 1, 2) / 127.5 - 1

    def _tokens(self, states: Any, seconds: Any, told: Tensor) -> Tensor:
        nodes = self.node_tokens(torch.from_numpy(self.tree.lineage[states]).to(self.device))
        nearest_size = np.abs(np.subtract.outer(seconds, self.schedule.sizes)).argmin(axis=1)
        steps = self.step_tokens(torch.from_numpy(nearest_size).to(self.device))
        return torch.cat([nodes * told.to(self.device)[:, None, None], steps[:, None]], dim=1)

    def _noise_levels(self, count: int) -> tuple[Tensor, Tensor, Tensor]:
        """Random timesteps, with the factors on the clean latents and on the noise."""
        scheduler = self.backbone.scheduler
        chosen = torch.randint(scheduler.config.num_train_timesteps, (count,))
        if isinstance(self.backbone, StableDiffusion3):
            timesteps, spread = scheduler.timesteps[chosen], scheduler.sigmas[chosen]
            signal = 1 - spread
        else:
            timesteps, signal = chosen, scheduler.alphas_cumprod[chosen].sqrt()
            spread = (1 - signal**2).sqrt()
        signal, spread = (factor.to(self.device).view(-1, 1, 1, 1) for factor in (signal, spread))
        return timesteps.to(self.device), signal, spread


@dataclass(eq=False)
class DiffusionScene:
    generator: DiffusionGenerator
    frame: Image
    random: torch.Generator

    def draw(self, image: Image, seconds: int, state: int) -> Picture:
        return Picture(self.generator.draw(image, seconds, state, self.random))


def _detail(latents: Tensor) -> Tensor:
    """How strong the edges are in each neighbourhood, wherever exactly they lie. Blur and noise both change it."""
    edges = latents.diff(dim=2)[..., 1:].abs() + latents.diff(dim=3)[..., 1:, :].abs()
    return F.avg_pool2d(edges, 4, ceil_mode=True)
