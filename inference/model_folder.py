"""The form on disk of every trained thing: a description in JSON, and weights in safetensors. Nothing is pickled."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from inference.atomic import written_atomically
from inference.errors import InferenceError

DESCRIPTION_FILE = "model.json"
WEIGHTS_FILE = "model.safetensors"

Description = dict[str, Any]
Weights = dict[str, NDArray[Any]]


@contextmanager
def writing(folder: Path, description: Description, weights: Mapping[str, NDArray[Any]]) -> Iterator[Path]:
    """Writes a new folder, whole or not at all. The block may add to the draft that it is given."""
    if folder.exists() and any(folder.iterdir()):
        raise InferenceError(f"{folder} is not empty, and a saved model is never overwritten.")
    with written_atomically(folder) as draft:
        draft.mkdir()
        (draft / DESCRIPTION_FILE).write_text(json.dumps(description, indent=2))
        save_file({name: np.asarray(array, order="C") for name, array in weights.items()}, draft / WEIGHTS_FILE)
        yield draft


@contextmanager
def reading(folder: Path) -> Iterator[Description]:
    """Gives the description. If the block cannot read the weights or make sense of either, it reports damage."""
    try:
        yield json.loads((folder / DESCRIPTION_FILE).read_text())
    except OSError as error:
        raise InferenceError(f"The model in {folder} is missing, or cannot be read.") from error
    except (ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        raise InferenceError(f"The model in {folder} is damaged ({error}).") from error


def read_weights(folder: Path) -> Weights:
    return load_file(folder / WEIGHTS_FILE)
