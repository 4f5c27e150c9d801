"""Cases as the models see them."""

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
from indexer.storage import feature_cache, files
from inference.features.extraction import load_features
from inference.features.patches import PatchFiles
from inference.features.spec import FeatureSpec
from inference.progress import Progress, shares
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
        """Exact ones, which replace any rough ones that a pre-label has left."""
        parts = zip(self.videos, self.shares(progress), strict=True)
        return np.concatenate([part_features(v, self.spec, own, with_patches=self.with_patches) for v, own in parts])

    def shares(self, progress: Progress) -> list[Progress]:
        """One for each video."""
        return shares(progress, [place.stop - place.start for place in self.grid.slices.values()])

    def patches(self) -> Patches | None:
        """If they were asked for. Reading the features puts them in the cache."""
        if not self.with_patches:
            return None
        return PatchFiles([files.fetch(self.spec.patches_file(settings.HOME.features, v.sha256)) for v in self.videos])

    def unencoded(self) -> list[Video]:
        """Those without even rough features."""
        entries = {video: feature_cache.entry_of(video.sha256, self.spec) for video in self.videos}
        wanted = {video: entry.needed_files(self.with_patches) for video, entry in entries.items()}
        found = files.existing(file for own in wanted.values() for file in own)
        return [video for video, own in wanted.items() if not found.issuperset(own)]


def part_features(video: Video, spec: FeatureSpec, progress: Progress, *, with_patches: bool = False) -> Floats:
    screening.look_first(video, spec, progress, with_patches=with_patches)
    sha256 = video.sha256
    with feature_cache.locked(sha256), feature_cache.updating(sha256, spec, with_patches=with_patches) as entry:
        require_intact(video)
        if not entry.is_rough and (cached := entry.read(with_patches=with_patches)):
            return cached.features
        with Playback(video).collecting_thumbnails(spec.interval_us) as collect:
            source = files.fetch(video.path)
            return load_features(source, sha256, spec, entry.cache_dir, progress, collect, with_patches=with_patches)
