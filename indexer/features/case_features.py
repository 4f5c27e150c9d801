"""Cases as the models see them."""

from collections.abc import Iterator

import numpy as np
from django.conf import settings

from annotations import timelines
from annotations.errors import Refusal
from annotations.models import Case
from annotations.taxonomy.lookup import Taxonomy
from indexer.features.grid import SampleGrid
from indexer.media.playback import Playback
from indexer.media.sources import require_intact
from indexer.models import Video
from indexer.storage import files, locks
from inference.features.extraction import load_features
from inference.features.spec import FeatureSpec
from inference.progress import Progress, within
from inference.recording import Floats, Labels


class CaseFeatures:
    """The parts of a case that have video."""

    def __init__(self, case: Case, spec: FeatureSpec) -> None:
        self.case, self.spec = case, spec
        self.videos = list(Video.objects.filter(part__case=case).select_related("part").order_by("part__position"))
        if not self.videos:
            raise Refusal(f"{case} has no video.")
        self.grid = SampleGrid({video.pk: video.part.duration_us for video in self.videos}, spec.interval_us)

    def trusted_labels(self, taxonomy: Taxonomy) -> Labels:
        """Each sample's place among the taxonomy's labels, by the case's imported or approved timeline."""
        assert self.case.trusted_revision
        segments = timelines.read(self.case.trusted_revision, self.case.layout(), taxonomy).segments
        return self.grid.rasterise(segments, {label_id: index for index, label_id in enumerate(taxonomy.labels)})

    def places_of_videos(self) -> dict[Video, slice]:
        return {video: self.grid.slices[video.pk] for video in self.videos}

    def features(self, progress: Progress) -> Floats:
        return np.concatenate([features for _, features in self.features_by_part(progress)])

    def features_by_part(self, progress: Progress) -> Iterator[tuple[Video, Floats]]:
        for video in self.videos:
            samples = self.grid.slices[video.pk]
            share = within(progress, samples.start / len(self.grid), samples.stop / len(self.grid))
            yield video, part_features(video, self.spec, share)

    def unencoded(self) -> list[Video]:
        cached = {video: self.spec.cache_file(settings.HOME.features, video.sha256) for video in self.videos}
        found = files.existing(cached.values())
        return [video for video, file in cached.items() if file not in found]


def part_features(video: Video, spec: FeatureSpec, progress: Progress) -> Floats:
    # A second worker that wants the same video waits for the cache instead of encoding it again.
    with locks.held(f"features-{video.sha256[:3]}"):
        require_intact(video)
        file = spec.cache_file(settings.HOME.features, video.sha256)
        is_cached = files.exists(file)
        files.fetch(file if is_cached else video.path)
        with Playback(video).collecting_thumbnails(spec.interval_us) as collect:
            features = load_features(video.path, video.sha256, spec, settings.HOME.features, progress, collect)
        if not is_cached:
            files.publish(file)
        return features
