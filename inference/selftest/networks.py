"""Checks of single networks with random weights, which need little time and few libraries."""

from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from safetensors.torch import save_file
from timm.models import save_for_hf
from tokenizers import ByteLevelBPETokenizer
from torch import nn

from inference.devices import MixedPrecision, best_device
from inference.features.encoder import new_encoder
from inference.features.spec import FeatureSpec
from inference.recording import Floats
from inference.screening import clip

CLIP_LAYERS = {"self_attn": "attn", "norm1": "ln_1", "norm2": "ln_2", "linear1": "mlp.c_fc", "linear2": "mlp.c_proj"}


def random_encoder(folder: Path, architecture: str, **sizes: Any) -> str:
    """Saves a timm model, and returns the name by which to load it."""
    save_for_hf(timm.create_model(architecture, **sizes), str(folder), model_args=sizes, safe_serialization=True)
    return str(folder)


def encoding(architecture: str, folder: Path, **sizes: Any) -> Floats:
    spec = FeatureSpec(random_encoder(folder, architecture, **sizes))
    encoder = new_encoder(spec.encoder, spec.height, spec.width).frozen()
    return encoder.encode(_pictures(encoder.height, encoder.width))


def learning(folder: Path) -> Floats:
    """The losses of a few steps through a convolution and an LSTM, which use other libraries than an encoder does."""
    device = best_device()
    convolution, lstm = nn.Conv1d(16, 32, 3, padding=1).to(device), nn.LSTM(32, 16, batch_first=True).to(device)
    signal, precision = torch.randn(4, 16, 50).to(device), MixedPrecision(device)
    optimiser = torch.optim.SGD([*convolution.parameters(), *lstm.parameters()], lr=2)

    def loss() -> torch.Tensor:
        return nn.functional.mse_loss(lstm(convolution(signal).mT)[0].float(), signal.mT.tanh())

    return np.array([precision.step(optimiser, loss) for _ in range(20)])


def scene_model(folder: Path) -> Floats:
    """What screening asks of CLIP. The text detector always runs on the CPU."""
    sentences, width = ["the inside of a body", "a room"], clip.HEAD_WIDTH
    words = ByteLevelBPETokenizer()
    words.train_from_iterator(sentences, show_progress=False)
    words.save(str(folder / "words.json"))
    shapes = {
        **{"token_embedding.weight": (words.get_vocab_size(), width), "positional_embedding": (77, width)},
        **{"visual.conv1.weight": (width, 3, clip.PATCH, clip.PATCH), "visual.class_embedding": (width,)},
        **{"visual.positional_embedding": (1 + clip.TRAINED_GRID**2, width)},
        **{"text_projection": (width, width), "visual.proj": (width, width)},
    }
    weights = {name: torch.randn(shape) for name, shape in shapes.items()}
    parts: dict[str, nn.Module] = {
        name: nn.LayerNorm(width) for name in ("ln_final", "visual.ln_pre", "visual.ln_post")
    }
    for tower in "transformer", "visual.transformer":
        for number in range(clip.LAYERS):
            layer = nn.TransformerEncoderLayer(width, 1, 4 * width)
            for ours, theirs in CLIP_LAYERS.items():
                parts[f"{tower}.resblocks.{number}.{theirs}"] = layer.get_submodule(ours)
    for name, part in parts.items():
        weights |= part.state_dict(prefix=f"{name}.")
    save_file(weights, folder / "weights")
    model = clip.Clip(folder / "weights", folder / "words.json")
    return np.concatenate([model.embed_sentences(sentences), model.embed_pictures(_pictures(160, 224))])


def _pictures(height: int, width: int) -> np.typing.NDArray[np.uint8]:
    return np.random.default_rng(0).integers(256, size=(8, height, width, 3), dtype=np.uint8)
