"""Cases as the models see them."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from django.conf import settings

from annotations.errors import Refusal
from annotations.models import Case
from annotations.review import trusted_segments
from annotations.taxonomy.lookup import Taxonomy
from indexer.features.grid import SampleGrid
from indexer.media.playback import Playback
from indexer.media.sources import require_intact
from indexer.models import Video
from indexer.privacy import screening
from indexer.storage import files, locks
from inference.features.extraction import load_features
from inference.features.patches import PatchFiles
from inference.features.spec import FeatureSpec
from inference.progress import Progress, within
from inference.recording import Floats, Labels, Patches


class CaseFeatures:
    """The parts of a case that have video."""

    def __init__(self, case: Case, spec: FeatureSpec, *, with_patches: bool = False) -> None:
        self.case, self.spec, self.with_patches = case, spec, with_patches
        self.videos = list(Video.objects.filter(part__case=case).select_related("part").order_by("part__position"))
        if not self.videos:
            raise Refusal(f"{case} has no video.")
        self.grid = SampleGrid({video.pk: video.part.duration_us for video in self.videos}, spec.interval_us)

    def trusted_labels(self, taxonomy: Taxonomy) -> Labels:
        """Each sample's place among the taxonomy's labels, by the case's imported or approved timeline."""
        segments = trusted_segments(self.case, taxonomy)
        return self.grid.rasterise(segments, {label_id: index for index, label_id in enumerate(taxonomy.labels)})

    def places_of_videos(self) -> dict[Video, slice]:
        return {video: self.grid.slices[video.pk] for video in self.videos}

    def features(self, progress: Progress) -> Floats:
        return np.concatenate([features for _, features in self.features_by_part(progress)])

    def features_by_part(self, progress: Progress) -> Iterator[tuple[Video, Floats]]:
        for video in self.videos:
            samples = self.grid.slices[video.pk]
            share = within(progress, samples.start / len(self.grid), samples.stop / len(self.grid))
            yield video, part_features(video, self.spec, share, with_patches=self.with_patches)

    def patches(self) -> Patches | None:
        """If they were asked for. Reading the features puts them in the cache."""
        if not self.with_patches:
            return None
        return PatchFiles([files.fetch(self.spec.patches_file(settings.HOME.features, v.sha256)) for v in self.videos])

    def unencoded(self) -> list[Video]:
        wanted = {video: _cache_files(video, self.spec, self.with_patches) for video in self.videos}
        found = files.existing(file for own in wanted.values() for file in own)
        return [video for video, own in wanted.items() if not found.issuperset(own)]


def part_features(video: Video, spec: FeatureSpec, progress: Progress, *, with_patches: bool = False) -> Floats:
    screening.look_first(video, spec, progress, with_patches=with_patches)
    # A second worker that wants the same video waits for the cache instead of encoding it again.
    with locks.held(f"features-{video.sha256[:3]}"):
        require_intact(video)
        wanted = _cache_files(video, spec, with_patches)
        missing = set(wanted) - files.existing(wanted)
        for file in [video.path] if missing else wanted:
            files.fetch(file)
        with Playback(video).collecting_thumbnails(spec.interval_us) as collect:
            features = load_features(
                video.path, video.sha256, spec, settings.HOME.features, progress, collect, with_patches=with_patches
            )
        for file in missing:
            files.publish(file)
        return features


def _cache_files(video: Video, spec: FeatureSpec, with_patches: bool) -> list[Path]:
    place = settings.HOME.features, video.sha256
    return [spec.cache_file(*place), *[spec.patches_file(*place)] * with_patches]
