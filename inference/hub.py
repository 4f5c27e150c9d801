"""Finding a public model's files: in a supplied folder, in the Hugging Face cache, or else on the hub."""

import os
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache

from inference.errors import InferenceError

# Names a folder that holds a subfolder for each model, for machines without internet.
ENCODERS_VARIABLE = "SCOPELINE_ENCODERS"


@dataclass(frozen=True)
class HubModel:
    role: str  # what messages call it
    repository: str
    files: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.repository.rpartition("/")[2]

    def is_at_hand(self) -> bool:
        """Whether it loads without the network."""
        return bool(supplied_folder(self.name)) or all(map(self._cached, self.files))

    def folder(self) -> Path:
        """Where its files are, once downloaded if need be."""
        return complete(supplied_folder(self.name) or self._downloaded(), self.role, self.files)

    def _downloaded(self) -> Path:
        try:
            # Asking the cache first means that a machine without internet never waits for the hub.
            paths = [self._cached(file) or hf_hub_download(self.repository, file) for file in self.files]
        except Exception as error:  # the hub's client passes on the errors of its HTTP library
            raise InferenceError(
                f"The {self.role} {self.name} could not be downloaded. On a machine with internet, fetch "
                f"{' and '.join(self.files)} from https://huggingface.co/{self.repository} into a folder "
                f"with that name, copy it here, and set ${ENCODERS_VARIABLE} to its parent."
            ) from error
        return Path(paths[0]).parent

    def _cached(self, file: str) -> str | None:
        path = try_to_load_from_cache(self.repository, file)
        return path if isinstance(path, str) else None


def supplied_folder(name: str) -> Path | None:
    parent = os.environ.get(ENCODERS_VARIABLE)
    return Path(parent, name) if parent and Path(parent, name).is_dir() else None


def complete(folder: Path, role: str, files: tuple[str, ...]) -> Path:
    for file in files:
        if not (folder / file).is_file():
            raise InferenceError(f"The {role} folder {folder} has no {file}.")
    return folder
