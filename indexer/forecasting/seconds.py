"""Cases as the forecasters see them: one sample for each whole second of case time."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from annotations import timelines
from annotations.models import Case, Revision, Status
from annotations.review import standing_approvals, trusted_segments
from annotations.segments import SECOND, Span
from annotations.taxonomy.lookup import Taxonomy
from indexer.features.label_classes import classes_by_label
from indexer.forecasting.part_features import PartFeatures
from indexer.media.sources import verified_path
from indexer.models import Video
from indexer.privacy.visibility import Visibility
from indexer.storage import files
from inference.features.spec import FeatureSpec
from inference.forecast.case_video import CaseVideo, VideoPart
from inference.recording import UNLABELLED, Floats, Labels, Recording, runs


class CaseSeconds:
    """A revision of a case. Second i holds what is labelled, and on screen, at exactly i seconds."""

    def __init__(self, case: Case, revision: Revision, taxonomy: Taxonomy) -> None:
        self.case, self.revision, self.taxonomy, self.layout = case, revision, taxonomy, case.layout()
        self.count = -(-self.layout.duration_us // SECOND)
        self.content = timelines.read(revision, self.layout, taxonomy)
        self.label_ids: Labels = np.full(self.count, UNLABELLED)
        if segments := self.content.segments:
            starts, ends = (np.fromiter(map(edge, segments), int) for edge in (self.layout.start, self.layout.end))
            times = np.arange(self.count) * SECOND
            latest = np.searchsorted(starts, times, side="right") - 1
            inside = (latest >= 0) & (times < ends[latest])
            self.label_ids[inside] = np.array([segment.label for segment in segments])[latest[inside]]

    @cached_property
    def videos(self) -> list[Video]:
        return list(Video.objects.filter(part__case=self.case).order_by("part__position"))

    @cached_property
    def twins(self) -> list[int]:
        """The ids of the project's other cases that have any of its videos, and so are the same operation."""
        same = self.case.project.cases.filter(parts__video__sha256__in=[video.sha256 for video in self.videos])
        return list(same.exclude(pk=self.case.pk).values_list("pk", flat=True).distinct())

    @cached_property
    def by_person(self) -> NDArray[np.bool_]:
        """Where a person set, confirmed or approved the label."""
        return self.mask(self.content.touched) | (self.case.status in (Status.APPROVED, Status.IMPORTED))

    @cached_property
    def events(self) -> dict[int, Labels]:
        """For each type, the seconds that it covers. A model's were found with hindsight, and count once approved."""
        from_model = any(event.confidence is not None for event in self.content.events)
        is_approved = from_model and standing_approvals().filter(revision=self.revision).exists()
        covered: dict[int, set[int]] = defaultdict(set)
        for event in self.content.events:
            if is_approved or event.confidence is None:
                place = self.within(event)
                covered[event.type].update(range(place.start, max(place.stop, place.start + 1)))
        return {kind: np.array(sorted(seconds)) for kind, seconds in covered.items()}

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
        wanted = {part.file for part in self.part_features(spec)}
        return bool(wanted) and files.existing(wanted) == wanted

    def recording(self, label_ids: Sequence[int], spec: FeatureSpec | None = None) -> Recording:
        """For a model with these labels. With `spec`, the features must be in the cache."""
        features = self.features(self.part_features(spec) if spec else [], 0, self.count)
        return Recording(self.case.name, features, self.classes(label_ids), events=self.events)

    def classes(self, label_ids: Sequence[int]) -> Labels:
        """Each second's place among these labels."""
        classes = classes_by_label(label_ids, self.taxonomy)
        ids, starts, ends = runs(self.label_ids)
        known, places = np.unique(ids, return_inverse=True)
        return np.array([classes.get(each, UNLABELLED) for each in known.tolist()], int)[places].repeat(ends - starts)

    def part_features(self, spec: FeatureSpec) -> list[PartFeatures]:
        return [
            PartFeatures(spec, video.sha256, self.layout.offsets[video.pk], range(place.start, place.stop))
            for video, place in self.places_of_videos().items()
        ]

    @staticmethod
    def features(parts: Sequence[PartFeatures], start: int, end: int) -> Floats:
        """[end - start, D], with zeros where there is no video."""
        if not parts:
            return np.zeros((end - start, 0), np.float32)
        inside = [part for part in parts if part.seconds.start < end and start < part.seconds.stop] or parts[:1]
        pieces = [(max(part.seconds.start - start, 0), part.rows(start, end)) for part in inside]
        features = np.zeros_like(pieces[0][1], shape=(end - start, pieces[0][1].shape[1]))
        for at, rows in pieces:
            features[at : at + len(rows)] = rows
        return features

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
        usable = self.showable[: len(recording.labels)] & (recording.labels != UNLABELLED)
        return CaseVideo(recording, parts, usable, self.case.pk, self.twins)
