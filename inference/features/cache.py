"""A video's features in the cache. Reading them needs only NumPy."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from inference.atomic import written_atomically
from inference.features.patches import Records, records_in
from inference.features.spec import FeatureSpec


@dataclass(frozen=True, eq=False)
class VideoFeatures:
    """There is always a row for each sample. In rough features, some samples borrow a neighbour's frame."""

    features: NDArray[np.float16]  # [T, D]
    offsets_us: NDArray[np.int64]  # [T]: how much later that frame is than the sample's own, so 0 where it is exact
    patches: Records | None = None


@dataclass(frozen=True)
class CacheEntry:
    spec: FeatureSpec
    cache_dir: Path
    content_hash: str

    @property
    def features_file(self) -> Path:
        return self.spec.cache_file(self.cache_dir, self.content_hash)

    @property
    def patches_file(self) -> Path:
        return self.spec.patches_file(self.cache_dir, self.content_hash)

    @property
    def offsets_file(self) -> Path:
        """It is written before rough features and removed after exact ones, so the rough never pass for exact."""
        return self.features_file.with_suffix(".offsets.npy")

    @property
    def is_rough(self) -> bool:
        return self.offsets_file.exists()

    def needed_files(self, with_patches: bool) -> list[Path]:
        return [self.features_file, *[self.patches_file] * with_patches]

    def read(self, *, with_patches: bool = False) -> VideoFeatures | None:
        """None if anything is missing or damaged."""
        try:
            offsets_us = np.load(self.offsets_file) if self.is_rough else None
            features = np.asarray(np.load(self.features_file), dtype=np.float16)
            patches = records_in(self.patches_file) if with_patches else None
        except (FileNotFoundError, EOFError, ValueError):
            return None
        return VideoFeatures(features, np.zeros(len(features), np.int64) if offsets_us is None else offsets_us, patches)


def without_foresight(offsets_us: NDArray[np.int64]) -> NDArray[np.intp]:
    """For each sample, the last one up to it that does not borrow a later frame."""
    return np.maximum.accumulate(np.where(offsets_us <= 0, np.arange(len(offsets_us)), 0))


def save_array(file: Path, array: NDArray[np.generic]) -> None:
    with written_atomically(file) as draft:
        np.save(draft, array)
