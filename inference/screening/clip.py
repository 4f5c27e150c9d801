"""CLIP ViT-B/32, which places pictures and sentences in one space.

It is put together from torch's own functions, since importing timm or transformers takes longer than cutting a clip.
"""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from inference.devices import best_device, half_dtype, keep_freed_memory

LAYERS, HEAD_WIDTH, PATCH, TRAINED_GRID = 12, 64, 32, 7
MEAN, STD = (122.8, 116.7, 104.1), (68.5, 66.6, 70.3)


class Clip:
    def __init__(self, weights: Path, tokenizer: Path) -> None:
        keep_freed_memory()
        self._device = best_device()
        self._weights = {name: tensor.to(self._device, torch.float32) for name, tensor in load_file(weights).items()}
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        if dtype := half_dtype(self._device):  # converting them for each picture would take longer than using them
            for name, tensor in self._weights.items():
                if name.startswith("visual.transformer") and ".ln_" not in name:
                    self._weights[name] = tensor.to(dtype)

    @torch.inference_mode()
    def embed_sentences(self, sentences: list[str]) -> NDArray[np.float32]:
        weights = self._weights
        words = [torch.tensor(each.ids) for each in self._tokenizer.encode_batch(sentences)]
        padded = nn.utils.rnn.pad_sequence(words, batch_first=True).to(self._device)
        tokens = weights["token_embedding.weight"][padded] + weights["positional_embedding"][: padded.shape[1]]
        tokens = self._transformed(tokens, "transformer", is_causal=True)
        last = tokens[range(len(words)), [len(each) - 1 for each in words]]
        return _unit(self._normed(last, "ln_final") @ weights["text_projection"])

    @torch.inference_mode()
    def embed_pictures(self, pictures: NDArray[np.uint8]) -> NDArray[np.float32]:
        """RGB, [N, height, width, 3], in whole patches."""
        weights = self._weights
        pixels = torch.from_numpy(((pictures - MEAN) / STD).astype(np.float32)).to(self._device).permute(0, 3, 1, 2)
        squares = pixels.unfold(2, PATCH, PATCH).unfold(3, PATCH, PATCH).movedim(1, 3).flatten(3)
        patches = functional.linear(squares, weights["visual.conv1.weight"].flatten(1)).movedim(3, 1)
        positions = weights["visual.positional_embedding"]
        grid = positions[1:].T.reshape(1, -1, TRAINED_GRID, TRAINED_GRID)
        patches = patches + functional.interpolate(grid, patches.shape[2:], mode="bicubic", antialias=True)
        first = (weights["visual.class_embedding"] + positions[0]).expand(len(pictures), 1, -1)
        tokens = self._normed(torch.cat([first, patches.flatten(2).mT], dim=1), "visual.ln_pre")
        tokens = self._transformed(tokens, "visual.transformer")
        return _unit(self._normed(tokens[:, 0], "visual.ln_post") @ weights["visual.proj"])

    def _normed(self, tokens: Tensor, name: str) -> Tensor:
        return functional.layer_norm(
            tokens, tokens.shape[-1:], self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        )

    def _transformed(self, tokens: Tensor, tower: str, *, is_causal: bool = False) -> Tensor:
        for number in range(LAYERS):
            layer = f"{tower}.resblocks.{number}"
            projected = self._linear(self._normed(tokens, f"{layer}.ln_1"), f"{layer}.attn.in_proj_").float()
            query, key, value = torch.unflatten(projected, 2, (3, -1, HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
            heads = functional.scaled_dot_product_attention(query, key, value, is_causal=is_causal)
            tokens = tokens + self._linear(heads.transpose(1, 2).flatten(2), f"{layer}.attn.out_proj.")
            hidden = self._linear(self._normed(tokens, f"{layer}.ln_2"), f"{layer}.mlp.c_fc.")
            tokens = tokens + self._linear(_quick_gelu(hidden), f"{layer}.mlp.c_proj.")
        return tokens

    def _linear(self, tokens: Tensor, prefix: str) -> Tensor:
        weight = self._weights[f"{prefix}weight"]
        return functional.linear(tokens.to(weight.dtype), weight, self._weights[f"{prefix}bias"])


def _quick_gelu(values: Tensor) -> Tensor:
    return values * torch.sigmoid(1.702 * values)


def _unit(vectors: Tensor) -> NDArray[np.float32]:
    return functional.normalize(vectors).cpu().numpy()
