"""Cases as the forecasters see them: one sample for each whole second of case time."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from annotations import timelines
from annotations.models import Case, Revision
from annotations.review import trusted_segments
from annotations.segments import SECOND, Span
from annotations.taxonomy.lookup import Taxonomy
from indexer.features.label_classes import classes_by_label
from indexer.media.sources import verified_path
from indexer.models import Video
from indexer.privacy.visibility import Visibility
from indexer.storage import files
from inference.features.spec import FeatureSpec
from inference.forecast.case_video import CaseVideo, VideoPart
from inference.recording import UNLABELLED, Floats, Labels, Recording
from inference.video.sampling import KEYFRAME_LEEWAY


class CaseSeconds:
    """A revision of a case. Second i holds what is labelled, and on screen, at exactly i seconds."""

    def __init__(self, case: Case, revision: Revision, taxonomy: Taxonomy) -> None:
        self.case, self.revision, self.taxonomy, self.layout = case, revision, taxonomy, case.layout()
        self.count = -(-self.layout.duration_us // SECOND)
        self.content = timelines.read(revision, self.layout, taxonomy)
        self.label_ids: Labels = np.full(self.count, UNLABELLED)
        for segment in self.content.segments:
            self.label_ids[self.within(segment)] = segment.label

    @cached_property
    def videos(self) -> list[Video]:
        return list(Video.objects.filter(part__case=self.case).order_by("part__position"))

    def within(self, span: Span) -> slice:
        return slice(-(-self.layout.start(span) // SECOND), -(-self.layout.end(span) // SECOND))

    def mask(self, spans: Iterable[Span]) -> NDArray[np.bool_]:
        mask = np.zeros(self.count, dtype=bool)
        for span in spans:
            mask[self.within(span)] = True
        return mask

    def whole(self, video: Video) -> Span:
        return Span(video.pk, 0, self.layout.durations[video.pk])

    def places_of_videos(self) -> dict[Video, slice]:
        return {video: self.within(self.whole(video)) for video in self.videos}

    def trusted_labels(self, taxonomy: Taxonomy) -> Labels:
        """Each second's place among the taxonomy's labels."""
        assert self.revision == self.case.trusted_revision
        labels = self.recording(list(taxonomy.labels)).labels
        return np.where(self.mask(trusted_segments(self.case, taxonomy)), labels, UNLABELLED)

    def has_features(self, spec: FeatureSpec) -> bool:
        return bool(self.videos) and all(map(files.exists, self._feature_files(spec)))

    def recording(self, label_ids: Sequence[int], spec: FeatureSpec | None = None) -> Recording:
        """For a model with these labels. With `spec`, the features must be in the cache."""
        classes = classes_by_label(label_ids, self.taxonomy)
        labels = np.array([classes.get(label_id, UNLABELLED) for label_id in self.label_ids.tolist()])
        features = self._features(spec) if spec and self.videos else np.zeros((self.count, 0), np.float32)
        return Recording(self.case.name, features, labels)

    @cached_property
    def visibility(self) -> Visibility:
        return Visibility(self.case, self.taxonomy)

    @cached_property
    def showable(self) -> NDArray[np.bool_]:
        """The seconds with video that this revision does not mark as out of body, and that a download would show."""
        outside = self.mask([*self.visibility.testimony.marked_in(self.content), *self.visibility.hidden])
        return self.mask(map(self.whole, self.videos)) & ~outside

    def case_video(self, recording: Recording) -> CaseVideo:
        parts = [
            VideoPart(
                verified_path(video),
                self.layout.start(span),
                self.layout.end(span),
                video.info["start_us"],
                self.visibility.covers(span),
            )
            for video in self.videos
            for span in [self.whole(video)]
        ]
        return CaseVideo(recording, parts, self.showable[: len(recording.labels)] & (recording.labels != UNLABELLED))

    def _feature_files(self, spec: FeatureSpec) -> list[Path]:
        return [spec.cache_file(settings.HOME.features, video.sha256) for video in self.videos]

    def _features(self, spec: FeatureSpec) -> Floats:
        parts = [np.load(files.fetch(file)) for file in self._feature_files(spec)]
        features = np.zeros((self.count, parts[0].shape[1]), parts[0].dtype)
        for video, samples in zip(self.videos, parts, strict=True):
            seconds = np.arange(self.count)[self.within(self.whole(video))]
            # A sample shows a frame from within its interval, so the one that covers a second may lie ahead of it.
            shown_by = round((0.5 + KEYFRAME_LEEWAY) * spec.interval_us)
            latest = (seconds * SECOND - self.layout.offsets[video.pk] - shown_by) // spec.interval_us
            features[seconds[latest >= 0]] = samples[latest[latest >= 0].clip(max=len(samples) - 1)]
        return features
