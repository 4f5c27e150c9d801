"""Features that are only as fine as a pre-label needs."""

from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from indexer.features.case_features import part_features
from indexer.media.sources import require_intact, verified_path
from indexer.models import Video
from indexer.storage import feature_cache, files
from inference import refining
from inference.features import skimming
from inference.features.cache import CacheEntry, VideoFeatures
from inference.features.extraction import load_features
from inference.model import Model
from inference.progress import Progress


class RoughFeatures:
    """What one model reads of any video."""

    def __init__(self, model: Model) -> None:
        self._spec, self._with_patches, self._max_gap = model.spec, model.reads_patches, refining.max_gap(model)

    def of(self, video: Video, progress: Progress) -> VideoFeatures:
        """The cached ones, if they are fine enough. Where skimming saves nothing they are exact."""
        if not (found := self._skimmed(video, progress)):
            part_features(video, self._spec, progress, with_patches=self._with_patches)
            found = self._skimmed(video, progress)
        assert found
        return found

    def prepare(self, file: Path, sha256: str, progress: Progress) -> None:
        """For a video that is no part of a case yet."""
        with feature_cache.locked(sha256), self._updating(sha256) as entry:
            if not skimming.skim(lambda: file, entry, self._max_gap, progress, with_patches=self._with_patches):
                load_features(file, sha256, self._spec, entry.cache_dir, progress, with_patches=self._with_patches)

    def refined(self, video: Video, samples: NDArray[np.intp], progress: Progress) -> VideoFeatures:
        with feature_cache.locked(video.sha256), self._updating(video.sha256) as entry:
            skimming.refine(verified_path(video), entry, samples, progress)
        return self.of(video, progress)

    def _skimmed(self, video: Video, progress: Progress) -> VideoFeatures | None:
        require_intact(video)
        with feature_cache.locked(video.sha256), self._updating(video.sha256) as entry:
            source = partial(files.fetch, video.path)
            return skimming.skim(source, entry, self._max_gap, progress, with_patches=self._with_patches)

    def _updating(self, sha256: str) -> AbstractContextManager[CacheEntry]:
        return feature_cache.updating(sha256, self._spec, with_patches=self._with_patches)
