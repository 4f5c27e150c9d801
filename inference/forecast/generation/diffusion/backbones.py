"""The denoising networks that a generator can be built on. Each gets the previous image as extra input channels."""

from pathlib import Path
from typing import Any

import diffusers
import torch
from peft import LoraConfig
from torch import Tensor, nn

from inference.devices import frozen_dtype
from inference.errors import InferenceError
from inference.forecast.pretrained import from_pretrained

library: Any = diffusers  # its classes are loaded lazily, and have no types

LORA_RANK = 16
LORA_TARGETS = ["to_q", "to_k", "to_v", "to_out.0"]


class Backbone(nn.Module):
    """A Stable Diffusion checkpoint with LoRA. Its text encoders are not loaded: the state has tokens of its own.

    Pixels are [N, 3, height, width], from -1 to 1.
    """

    sampling_steps, guidance, learning_rate = 30, 7.5, 1e-4
    token_width: int
    scheduler: Any

    def __init__(self, name: str, network: Any) -> None:
        super().__init__()
        self.vae = _component(library.AutoencoderKL, name, "vae").requires_grad_(False)
        self.network = network.requires_grad_(False)
        network.add_adapter(LoraConfig(r=LORA_RANK, lora_alpha=LORA_RANK, target_modules=LORA_TARGETS))
        # 320 by 512 pixels for the published checkpoints. The networks need multiples of 8 latents.
        columns, scale = min(network.config.sample_size, 64), 2 ** (len(self.vae.config.block_out_channels) - 1)
        self.size = (max(columns * 5 // 64, 1) * 8 * scale, columns * scale)

    def encode(self, pixels: Tensor) -> Tensor:
        latents: Tensor = self.vae.encode(pixels.to(self.vae.dtype)).latent_dist.mode().float()
        return (latents - self._shift) * float(self.vae.config.scaling_factor)

    def decode(self, latents: Tensor) -> Tensor:
        pixels: Tensor = self.vae.decode((latents / self.vae.config.scaling_factor + self._shift).to(self.vae.dtype))[0]
        return pixels

    def forward(self, noisy: Tensor, previous: Tensor, timesteps: Tensor, tokens: Tensor) -> Tensor:
        """Whatever the scheduler expects: the noise, the clean latents or a velocity."""
        raise NotImplementedError

    @property
    def _shift(self) -> float:
        return self.vae.config.shift_factor or 0.0


class StableDiffusion(Backbone):
    """Versions 1 and 2."""

    def __init__(self, name: str) -> None:
        super().__init__(name, _component(library.UNet2DConditionModel, name, "unet"))
        self.network.conv_in = _widened(self.network.conv_in)
        self.token_width = self.network.config.cross_attention_dim
        self.scheduler = from_pretrained(
            library.DDIMScheduler.from_pretrained, name, subfolder="scheduler", clip_sample=False
        )

    def forward(self, noisy: Tensor, previous: Tensor, timesteps: Tensor, tokens: Tensor) -> Tensor:
        prediction: Tensor = self.network(torch.cat([noisy, previous], dim=1), timesteps, tokens).sample
        return prediction


class StableDiffusion3(Backbone):
    """Versions 3 and 3.5."""

    def __init__(self, name: str) -> None:
        super().__init__(name, _component(library.SD3Transformer2DModel, name, "transformer"))
        self.network.pos_embed.proj = _widened(self.network.pos_embed.proj)
        self.network.enable_gradient_checkpointing()
        self.token_width = self.network.config.joint_attention_dim
        self.pool = nn.Linear(self.token_width, self.network.config.pooled_projection_dim)
        self.scheduler = from_pretrained(
            library.FlowMatchEulerDiscreteScheduler.from_pretrained, name, subfolder="scheduler"
        )

    def forward(self, noisy: Tensor, previous: Tensor, timesteps: Tensor, tokens: Tensor) -> Tensor:
        prediction: Tensor = self.network(
            hidden_states=torch.cat([noisy, previous], dim=1),
            encoder_hidden_states=tokens,
            pooled_projections=self.pool(tokens.mean(dim=1)),
            timestep=timesteps,
        ).sample
        return prediction


PIPELINES = {"StableDiffusionPipeline": StableDiffusion, "StableDiffusion3Pipeline": StableDiffusion3}


def load_backbone(checkpoint: str) -> Backbone:
    """`checkpoint` is a name on the hub or a folder, in diffusers' layout."""
    pipeline = from_pretrained(library.DiffusionPipeline.load_config, checkpoint).get("_class_name")
    if pipeline not in PIPELINES:
        raise InferenceError(f"{Path(checkpoint).name} is a {pipeline}. Use Stable Diffusion 1, 2, 3 or 3.5.")
    return PIPELINES[pipeline](checkpoint)


def _component(kind: Any, name: str, folder: str) -> Any:
    return from_pretrained(kind.from_pretrained, name, subfolder=folder, dtype=frozen_dtype(), use_safetensors=True)


def _widened(layer: Any) -> nn.Conv2d:
    """Takes twice the channels, and starts by ignoring the new ones, so that the checkpoint still works."""
    wide = nn.Conv2d(2 * layer.in_channels, layer.out_channels, layer.kernel_size, layer.stride, layer.padding)
    wide.load_state_dict(
        {"weight": torch.cat([layer.weight, torch.zeros_like(layer.weight)], dim=1), "bias": layer.bias}
    )
    return wide
