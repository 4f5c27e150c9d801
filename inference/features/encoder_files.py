"""Finding an encoder's weights, by its timm name or its folder."""

from pathlib import Path

import timm

from inference.errors import InferenceError
from inference.hub import HubModel, complete, supplied_folder

ENCODER_FILES = CONFIG_FILE, WEIGHTS_FILE = ("config.json", "model.safetensors")


def encoder_folder(name: str) -> Path:
    """Where its `ENCODER_FILES` are, once downloaded if need be."""
    folder = _supplied(name)
    return complete(folder, "encoder", ENCODER_FILES) if folder else _on_hub(name).folder()


def is_at_hand(name: str) -> bool:
    """Whether it loads without the network."""
    return bool(_supplied(name)) or _on_hub(name).is_at_hand()


def _supplied(name: str) -> Path | None:
    return Path(name) if Path(name).is_dir() else supplied_folder(name.removeprefix("timm/"))


def _on_hub(name: str) -> HubModel:
    try:
        config = timm.models.get_pretrained_cfg(name.removeprefix("timm/"))
    except RuntimeError:  # a known architecture with an unknown tag
        config = None
    if config is None or not config.hf_hub_id:
        raise InferenceError(
            f"The encoder {name} is neither a pretrained timm model nor a folder with {' and '.join(ENCODER_FILES)}."
        )
    return HubModel("encoder", config.hf_hub_id, ENCODER_FILES)
