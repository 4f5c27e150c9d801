"""When a video shows the outside of the body."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from inference.atomic import written_atomically

# Raise this with any change that alters what is found, so that videos are screened again.
VERSION = 1


@dataclass(frozen=True)
class Stretch:
    start_us: int
    end_us: int
    confidence: float


@dataclass(frozen=True, eq=False)
class Findings:
    """With a sketch of each sample that is plainly inside, which spares the second look from asking about its like."""

    stretches: list[Stretch]
    inside_times_us: NDArray[np.int64]  # [N], rising
    inside_sketches: NDArray[np.uint8]  # [N, D]

    def save(self, file: Path) -> None:
        stretches = [(each.start_us, each.end_us, each.confidence) for each in self.stretches]
        with written_atomically(file) as temporary:
            np.savez(temporary, stretches=stretches, times=self.inside_times_us, sketches=self.inside_sketches)

    @classmethod
    def load(cls, file: Path) -> Self:
        with np.load(file) as saved:
            stretches = [Stretch(int(start), int(end), sure) for start, end, sure in saved["stretches"].tolist()]
            return cls(stretches, saved["times"], saved["sketches"])


def findings_file(cache_dir: Path, content_hash: str) -> Path:
    return cache_dir / content_hash / f"out-of-body-{VERSION}.npz"
