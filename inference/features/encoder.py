"""A timm network that turns frames into feature vectors."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
import timm
import torch
from numpy.typing import NDArray
from safetensors.torch import save_file
from timm.models import VisionTransformer
from torch import Tensor, nn

from inference.devices import best_device, half_dtype, half_precision, keep_freed_memory
from inference.errors import InferenceError
from inference.features.encoder_files import CONFIG_FILE, WEIGHTS_FILE, encoder_folder

# A transformer's last block is tuned to its pretraining task; an earlier one keeps more of what is in the picture.
TRANSFORMER_BLOCKS = [-3, -1]
# The patch tokens that are cached are those that go into this many last blocks.
PATCH_BLOCKS = 2


class Encoder(nn.Module):
    def __init__(self, folder: Path, height: int, width: int) -> None:
        super().__init__()
        self._config = (folder / CONFIG_FILE).read_bytes()
        source = f"local-dir:{folder}"
        with torch.device("meta"):
            outline: Any = timm.create_model(source)
        config = outline.pretrained_cfg
        # Whole patches only, or the network would ignore the frame's last rows and columns.
        patch = outline.feature_info[-1]["reduction"] if hasattr(outline, "patch_embed") else 1
        self.height, self.width = (max(round(side / patch), 1) * patch for side in (height, width))
        size: dict[str, Any] = {"img_size": (self.height, self.width)} if config.get("fixed_input_size") else {}

        keep_freed_memory()
        self._device = best_device()
        # More are no quicker on a CPU. A GPU takes about as long over a large batch as over a small one.
        self.frames_per_batch = 64 if self._device.type == "cuda" else 8
        self._network: Any = timm.create_model(source, pretrained=True, num_classes=0, **size)
        self._network.eval().to(self._device).to(memory_format=torch.channels_last)
        self._mean, self._std = (
            255 * torch.tensor(config[name], device=self._device).view(3, 1, 1) for name in ("mean", "std")
        )

    def frozen(self) -> Self:
        """The same features, sooner, from a network that can no longer be tuned."""
        if not (dtype := half_dtype(self._device)):
            return self
        module: Any
        for module in self._network.modules():
            if isinstance(module, nn.Linear):
                module.to(dtype)  # or autocast would do so again for each batch
            if self._device.type == "cpu" and hasattr(module, "fused_attn"):
                module.fused_attn = False  # in 16 bits, the fused kernel is the slower one there
        return self

    @property
    def has_patches(self) -> bool:
        """Only a plain vision transformer has."""
        return isinstance(self._network, VisionTransformer) and self._network.has_class_token

    def last_blocks(self) -> tuple[nn.Module, int, int]:
        """A copy of what follows the cached patch tokens; how many tokens come before the patches; and their width."""
        network = self._network
        blocks = nn.Sequential(*network.blocks[-PATCH_BLOCKS:], network.norm)
        return deepcopy(blocks), network.num_prefix_tokens, network.embed_dim

    @torch.inference_mode()
    def encode_with_patches(self, images: NDArray[np.uint8]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The same features as `encode`, and from the same pass the tokens [N, tokens, width]."""
        entering: list[NDArray[np.float32]] = []
        features, tokens = [], []
        block = self._network.blocks[-PATCH_BLOCKS]
        with block.register_forward_hook(lambda _, inputs, __: entering.append(inputs[0].float().cpu().numpy())):
            for batch in self._in_batches_that_fit(images):
                features.append(batch)
                tokens.append(entering[-1])  # a batch that did not fit may have come this far too
        return np.concatenate(features), np.concatenate(tokens)

    @torch.inference_mode()
    def encode(self, images: NDArray[np.uint8]) -> NDArray[np.float32]:
        """RGB frames [N, height, width, 3] to features [N, D]."""
        return np.concatenate(list(self._in_batches_that_fit(images)))

    @torch.inference_mode()
    def encode_patches(self, images: NDArray[np.uint8]) -> NDArray[np.float32]:
        """A transformer's last tokens, where they lie in each frame: [N, rows, columns, width]."""
        pixels = (torch.from_numpy(images).to(self._device).permute(0, 3, 1, 2) - self._mean) / self._std
        with half_precision(self._device):
            [tokens] = self._network.forward_intermediates(pixels, 1, norm=True, intermediates_only=True)
        return np.asarray(tokens.permute(0, 2, 3, 1).float().cpu())

    def _in_batches_that_fit(self, images: NDArray[np.uint8]) -> Iterator[NDArray[np.float32]]:
        try:
            with half_precision(self._device):
                features = self.forward(torch.from_numpy(images)).float().cpu().numpy()
        except torch.OutOfMemoryError:
            if len(images) == 1:
                raise InferenceError("The GPU has no memory left for even one frame.") from None
        else:
            yield features
            return
        # Outside the handler, whose traceback holds on to the failed batch's memory.
        for half in np.array_split(images, 2):
            yield from self._in_batches_that_fit(half)

    def forward(self, images: Tensor, augment: Callable[[Tensor], Tensor] | None = None) -> Tensor:
        pixels = images.to(self._device).permute(0, 3, 1, 2).float()
        if augment:
            with torch.autocast(self._device.type, enabled=False):
                pixels = augment(pixels)
        return self._embed((pixels - self._mean) / self._std)

    def save(self, folder: Path) -> None:
        """As a folder that `load_encoder` takes."""
        folder.mkdir()
        (folder / CONFIG_FILE).write_bytes(self._config)
        weights = self._network.state_dict()
        save_file({name: tensor.cpu().contiguous() for name, tensor in weights.items()}, folder / WEIGHTS_FILE)

    def _embed(self, pixels: Tensor) -> Tensor:
        if self.has_patches:
            blocks: Any = self._network.forward_intermediates(
                pixels, TRANSFORMER_BLOCKS, return_prefix_tokens=True, norm=True, intermediates_only=True
            )
            return torch.cat([prefix[:, 0] for _, prefix in blocks], dim=1)
        pooled: Tensor = self._network(pixels)
        return pooled


@lru_cache(maxsize=2)
def load_encoder(name: str, height: int, width: int) -> Encoder:
    """A frozen encoder, which stays loaded."""
    return new_encoder(name, height, width).frozen()


def new_encoder(name: str, height: int, width: int) -> Encoder:
    """Load an encoder by its timm name, or from a folder that holds `ENCODER_FILES`."""
    folder = encoder_folder(name)
    try:
        return Encoder(folder, height, width)
    except Exception as error:  # timm and safetensors raise many types, and each means the same to the user
        raise InferenceError(f"The encoder {name} could not be loaded as a timm model: {error}") from error
