"""Finding an encoder's weights: in a folder, in the Hugging Face cache, or else on the hub."""

import os
from pathlib import Path

import timm
from huggingface_hub import hf_hub_download, try_to_load_from_cache

from inference.errors import InferenceError

ENCODER_FILES = CONFIG_FILE, WEIGHTS_FILE = ("config.json", "model.safetensors")
# Names a folder that holds a subfolder for each encoder, for machines without internet.
ENCODERS_VARIABLE = "SCOPELINE_ENCODERS"


def encoder_folder(name: str) -> Path:
    """Where its `ENCODER_FILES` are, once downloaded if need be."""
    folder = _supplied(name) or _downloaded(name)
    for file in ENCODER_FILES:
        if not (folder / file).is_file():
            raise InferenceError(f"The encoder folder {folder} has no {file}.")
    return folder


def is_at_hand(name: str) -> bool:
    """Whether it loads without the network."""
    return bool(_supplied(name)) or all(_cached(_repository(name), file) for file in ENCODER_FILES)


def _supplied(name: str) -> Path | None:
    folders = [Path(name)]
    if encoders := os.environ.get(ENCODERS_VARIABLE):
        folders.append(Path(encoders, name.removeprefix("timm/")))
    return next((folder for folder in folders if folder.is_dir()), None)


def _downloaded(name: str) -> Path:
    repository = _repository(name)
    try:
        # Asking the cache first means that a machine without internet never waits for the hub.
        files = [_cached(repository, file) or hf_hub_download(repository, file) for file in ENCODER_FILES]
    except Exception as error:  # the hub's client passes on the errors of its HTTP library
        raise InferenceError(
            f"The encoder {name} could not be downloaded. On a machine with internet, fetch "
            f"{' and '.join(ENCODER_FILES)} from https://huggingface.co/{repository} into a folder, "
            f"copy it here, and give that folder as the encoder, or put it under ${ENCODERS_VARIABLE} with that name."
        ) from error
    return Path(files[0]).parent


def _cached(repository: str, file: str) -> str | None:
    path = try_to_load_from_cache(repository, file)
    return path if isinstance(path, str) else None


def _repository(name: str) -> str:
    try:
        config = timm.models.get_pretrained_cfg(name.removeprefix("timm/"))
    except RuntimeError:  # a known architecture with an unknown tag
        config = None
    if config is None or not config.hf_hub_id:
        raise InferenceError(
            f"The encoder {name} is neither a pretrained timm model nor a folder with {' and '.join(ENCODER_FILES)}."
        )
    return config.hf_hub_id
