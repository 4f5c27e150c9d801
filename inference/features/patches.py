"""The encoder's tokens for every patch of a video's frames, on disk at 8 bits a number.

A file is the shape of one frame's tokens as a NumPy array, and then a record for each frame.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from inference.atomic import written_atomically
from inference.recording import Floats, runs

Records = NDArray[np.void]


def append_patches(file: IO[bytes], tokens: Floats, samples: Sequence[int]) -> None:
    """`tokens` is [N, tokens, D], and `samples` says how many samples each of these frames stands for."""
    if not file.tell():
        np.save(file, tokens.shape[1:])
    records = np.empty(len(tokens), _record(*tokens.shape[1:]))
    records["samples"], records["scale"] = samples, np.abs(tokens).max(axis=2, keepdims=True) / 127 + 1e-12
    records["tokens"] = np.rint(tokens / records["scale"])
    file.write(records.tobytes())


def records_in(file: Path) -> Records:
    """Mapped from disk. They stay as they are if the file is replaced."""
    with file.open("rb") as opened:
        return np.memmap(opened, _record(*np.load(opened)), "r", opened.tell())


def replace_patches(file: Path, samples: NDArray[np.intp], new_file: Path) -> None:
    """Gives some of a file's samples the frames of another file, which holds just those samples."""
    old, new = records_in(file), records_in(new_file)
    frames = _frame_of_sample(old["samples"])
    frames[samples] = len(old) + _frame_of_sample(new["samples"])
    with written_atomically(file) as draft, draft.open("wb") as merged:
        np.save(merged, old["tokens"].shape[1:])
        for frame, start, end in zip(*runs(frames), strict=True):
            record = np.array(old[[frame]] if frame < len(old) else new[[frame - len(old)]])
            record["samples"] = end - start
            merged.write(record.tobytes())


class PatchFiles:
    """The `Patches` of a case, from its parts' files. Only the frames that are asked for are read.

    A library has too many files to keep open, so a path is opened for each read.
    """

    def __init__(self, files: Sequence[Path | Records]) -> None:
        self._files = files
        repeats = [np.array(self._records(part)["samples"]) for part in range(len(files))]
        self._firsts = np.cumsum([0, *map(len, repeats)])
        self.frame_of_sample = _frame_of_sample(np.concatenate(repeats))

    def __getitem__(self, frames: NDArray[np.intp]) -> NDArray[np.float32]:
        parts = np.searchsorted(self._firsts, frames, side="right") - 1
        by_part = {part: self._records(part) for part in set(parts.tolist())}
        places = zip(parts.tolist(), frames - self._firsts[parts], strict=True)
        records = np.concatenate([by_part[part][frame : frame + 1] for part, frame in places])
        return np.asarray(records["tokens"] * records["scale"])

    def _records(self, part: int) -> Records:
        file = self._files[part]
        return records_in(file) if isinstance(file, Path) else file


def _frame_of_sample(repeats: NDArray[np.int32]) -> NDArray[np.intp]:
    return np.repeat(np.arange(len(repeats)), repeats)


def _record(tokens: int, width: int) -> np.dtype[np.void]:
    return np.dtype([("samples", "<i4"), ("scale", "<f4", (tokens, 1)), ("tokens", "i1", (tokens, width))])
