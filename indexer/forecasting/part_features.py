"""One part's features at each whole second of case time."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from annotations.segments import SECOND
from indexer.storage import feature_cache, files
from inference.features.cache import without_foresight
from inference.features.spec import FeatureSpec
from inference.recording import Floats, Labels
from inference.video.sampling import KEYFRAME_LEEWAY


@dataclass(frozen=True)
class PartFeatures:
    spec: FeatureSpec
    sha256: str
    offset_us: int  # in case time
    seconds: range

    @property
    def file(self) -> Path:
        return self.spec.cache_file(settings.HOME.features, self.sha256)

    @property
    def written_ns(self) -> int | None:
        """Changes when rough features are refined."""
        return files.listing(self.file).get(self.file)

    def rows(self, start: int, end: int) -> Floats:
        """For those of its seconds that lie between these. A second that has seen no frame yet gets zeros."""
        offsets_us = self._offsets_us()  # first, since exact features replace rough ones before these go
        samples = np.load(files.fetch(self.file), mmap_mode="r")
        seconds = np.arange(max(start, self.seconds.start), min(end, self.seconds.stop))
        latest = samples_seen(seconds, self.offset_us, self.spec.interval_us) - 1
        chosen = latest.clip(0, len(samples) - 1)
        rows = np.array(samples[chosen if offsets_us is None else without_foresight(offsets_us)[chosen]])
        rows[latest < 0] = 0
        return rows

    def summed(self, end: int) -> tuple[Floats, int]:
        """The sum of its rows before this second, and how many of them have a frame."""
        return _summed(self, min(end, self.seconds.stop), self.written_ns)

    def _offsets_us(self) -> NDArray[np.int64] | None:
        file = feature_cache.entry_of(self.sha256, self.spec).offsets_file
        with suppress(FileNotFoundError):
            return np.load(files.fetch(file)) if files.exists(file) else None
        return None


def samples_seen(seconds: Labels, offset_us: int, interval_us: int) -> Labels:
    """Of a part, by each of its seconds. The sample that covers a second may show a frame that lies ahead of it."""
    shown_by = round((0.5 + KEYFRAME_LEEWAY) * interval_us)
    return (seconds * SECOND - offset_us - shown_by) // interval_us + 1


@lru_cache(maxsize=4096)
def _summed(part: PartFeatures, end: int, written_ns: int | None) -> tuple[Floats, int]:
    """`written_ns` is only for the cache."""
    rows = part.rows(0, end).astype(np.float32)
    return rows.sum(axis=0), int(rows.any(axis=1).sum())
