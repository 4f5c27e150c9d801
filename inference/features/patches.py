"""The encoder's tokens for every patch of a video's frames, on disk at 8 bits a number.

A file is the shape of one frame's tokens as a NumPy array, and then a record for each frame.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from inference.recording import Floats


def append_patches(file: IO[bytes], tokens: Floats, samples: Sequence[int]) -> None:
    """`tokens` is [N, tokens, D], and `samples` says how many samples each of these frames stands for."""
    if not file.tell():
        np.save(file, tokens.shape[1:])
    records = np.empty(len(tokens), _record(*tokens.shape[1:]))
    records["samples"], records["scale"] = samples, np.abs(tokens).max(axis=2, keepdims=True) / 127 + 1e-12
    records["tokens"] = np.rint(tokens / records["scale"])
    file.write(records.tobytes())


class PatchFiles:
    """The `Patches` of a case, from its parts' files. Only the frames that are asked for are read."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._files, repeats = files, []
        for file in files:
            with file.open("rb") as opened:
                self._record, self._header = _record(*np.load(opened)), opened.tell()
            repeats.append(np.array(np.memmap(file, self._record, "r", self._header)["samples"]))
        self._firsts = np.cumsum([0, *map(len, repeats)])
        self.frame_of_sample = np.repeat(np.arange(self._firsts[-1]), np.concatenate(repeats))

    def __getitem__(self, frames: NDArray[np.intp]) -> NDArray[np.float32]:
        parts = np.searchsorted(self._firsts, frames, side="right") - 1
        offsets = self._header + (frames - self._firsts[parts]) * self._record.itemsize
        records = np.concatenate(
            [
                np.fromfile(self._files[part], self._record, 1, offset=at)
                for part, at in zip(parts, offsets, strict=True)
            ]
        )
        return np.asarray(records["tokens"] * records["scale"])


def _record(tokens: int, width: int) -> np.dtype[np.void]:
    return np.dtype([("samples", "<i4"), ("scale", "<f4", (tokens, 1)), ("tokens", "i1", (tokens, width))])
