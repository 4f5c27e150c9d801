"""CLIP ViT-B/32, which places pictures and sentences in one space.

It is put together from torch's own layers, since importing timm or transformers takes longer than cutting a clip.
"""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from inference.devices import best_device, half_precision, keep_freed_memory

LAYERS, HEAD_WIDTH, PATCH, TRAINED_GRID = 12, 64, 32, 7
MEAN, STD = (122.8, 116.7, 104.1), (68.5, 66.6, 70.3)
# From torch's name for each part of a layer to the file's.
LAYER_NAMES = {"self_attn": "attn", "norm1": "ln_1", "norm2": "ln_2", "linear1": "mlp.c_fc", "linear2": "mlp.c_proj"}


class Clip:
    def __init__(self, weights: Path, tokenizer: Path) -> None:
        keep_freed_memory()
        self._device = best_device()
        self._weights = {name: tensor.to(self._device, torch.float32) for name, tensor in load_file(weights).items()}
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._picture_layers = self._layers("visual.transformer")

    @torch.inference_mode()
    def embed_sentences(self, sentences: list[str]) -> NDArray[np.float32]:
        weights = self._weights
        words = [torch.tensor(each.ids) for each in self._tokenizer.encode_batch(sentences)]
        padded = nn.utils.rnn.pad_sequence(words, batch_first=True).to(self._device)
        tokens = weights["token_embedding.weight"][padded] + weights["positional_embedding"][: padded.shape[1]]
        mask = nn.Transformer.generate_square_subsequent_mask(padded.shape[1], self._device)
        for layer in self._layers("transformer"):
            tokens = layer(tokens, mask, is_causal=True)
        last = tokens[range(len(words)), [len(each) - 1 for each in words]]
        return _unit(self._normed(last, "ln_final") @ weights["text_projection"])

    @torch.inference_mode()
    def embed_pictures(self, pictures: NDArray[np.uint8]) -> NDArray[np.float32]:
        """RGB, [N, height, width, 3], in whole patches."""
        weights = self._weights
        pixels = torch.from_numpy(((pictures - MEAN) / STD).astype(np.float32)).to(self._device).permute(0, 3, 1, 2)
        patches = functional.conv2d(pixels, weights["visual.conv1.weight"], stride=PATCH)
        positions = weights["visual.positional_embedding"]
        grid = positions[1:].T.reshape(1, -1, TRAINED_GRID, TRAINED_GRID)
        patches = patches + functional.interpolate(grid, patches.shape[2:], mode="bicubic", antialias=True)
        first = (weights["visual.class_embedding"] + positions[0]).expand(len(pictures), 1, -1)
        tokens = self._normed(torch.cat([first, patches.flatten(2).mT], dim=1), "visual.ln_pre")
        with half_precision(self._device):
            tokens = self._picture_layers(tokens)
        return _unit(self._normed(tokens[:, 0].float(), "visual.ln_post") @ weights["visual.proj"])

    def _normed(self, tokens: Tensor, name: str) -> Tensor:
        return functional.layer_norm(
            tokens, tokens.shape[-1:], self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        )

    def _layers(self, tower: str) -> nn.Sequential:
        width = len(self._weights[f"{tower}.resblocks.0.ln_1.bias"])
        layers = nn.Sequential()
        for number in range(LAYERS):
            layer = nn.TransformerEncoderLayer(
                width, width // HEAD_WIDTH, 4 * width, 0, _quick_gelu, batch_first=True, norm_first=True, device="meta"
            )
            for ours, theirs in LAYER_NAMES.items():
                part = layer.get_submodule(ours)
                stored = {key: self._weights[f"{tower}.resblocks.{number}.{theirs}.{key}"] for key in part.state_dict()}
                part.load_state_dict(stored, assign=True)
            layers.append(layer)
        return layers.eval()


def _quick_gelu(values: Tensor) -> Tensor:
    return values * torch.sigmoid(1.702 * values)


def _unit(vectors: Tensor) -> NDArray[np.float32]:
    return functional.normalize(vectors).cpu().numpy()
