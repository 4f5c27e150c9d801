"""The imported and approved timelines of a project, ready to learn from."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from django.db.models import Q

from annotations import timelines
from annotations.errors import Refusal
from annotations.models import Project
from annotations.taxonomy.lookup import Taxonomy
from indexer.features.case_features import CaseFeatures
from indexer.features.training_set import approved_first, count_once
from indexer.forecasting.seconds import Seconds
from indexer.models import Video
from inference.features.spec import FeatureSpec
from inference.forecast.case_video import CaseVideo
from inference.forecast.tree import Tree
from inference.progress import Progress, within
from inference.recording import UNLABELLED, Recording


def has_labelled_video(project: Project, exclude: Sequence[str]) -> bool:
    """Whether there is anything for STALNet to learn from."""
    filmed = set(Video.objects.filter(part__case__project=project).values_list("pk", flat=True))
    trusted = project.cases.exclude(name__in=exclude).exclude(trusted_revision=None).select_related("trusted_revision")
    taxonomy = Taxonomy(project)
    return any(
        segment.part in filmed
        for case in trusted.iterator()
        if case.trusted_revision
        for segment in timelines.read(case.trusted_revision, case.layout(), taxonomy).segments
    )


class Corpus:
    def __init__(self, project: Project, spec: FeatureSpec, progress: Progress, *, leave_out: Q | None = None) -> None:
        """Also encodes the videos whose features are not cached yet."""
        taxonomy = Taxonomy(project)
        left_out = project.cases.filter(leave_out) if leave_out else project.cases.none()
        cases = list(approved_first(project.cases.exclude(pk__in=left_out).exclude(trusted_revision=None)))
        seen = set(Video.objects.filter(part__case__in=left_out).values_list("sha256", flat=True))
        self.label_ids = list(taxonomy.labels)
        self._cases: dict[str, Seconds] = {}
        recordings = []
        for number, case in enumerate(cases):
            assert case.trusted_revision
            seconds = Seconds(case, case.trusted_revision, taxonomy)
            if seconds.videos:
                CaseFeatures(case, spec).features(within(progress, number / len(cases), (number + 1) / len(cases)))
            recording = seconds.recording(self.label_ids, spec)
            count_once(
                recording.labels, {video: seconds.within(seconds.whole(video)) for video in seconds.videos}, seen
            )
            if (recording.labels != UNLABELLED).any():
                recordings.append(recording)
                self._cases[case.name] = seconds
        if not recordings:
            raise Refusal(
                f"{project} has no labels to learn from. Import a Label Studio export, or approve a timeline."
            )
        self.tree = Tree([tuple(label.path) for label in taxonomy.labels.values()])
        width = max(recording.features.shape[1] for recording in recordings)
        self.recordings = [
            each if each.features.size else replace(each, features=np.zeros((len(each.labels), width), np.float32))
            for each in sorted(recordings, key=lambda each: each.name)
        ]

    def films(self) -> list[CaseVideo]:
        """The cases that have labelled video from inside the body."""
        films = (self._cases[recording.name].film(recording) for recording in self.recordings)
        return [film for film in films if film.usable.any()]

    def provenance(self, recordings: list[Recording], seed: int) -> dict[str, Any]:
        revisions = [self._cases[recording.name].revision.pk for recording in recordings]
        return {"label_ids": self.label_ids, "training_revisions": revisions, "seed": seed}
