"""A project's trusted timelines second by second, for forecasters to learn from."""

from dataclasses import replace
from typing import Any

import numpy as np
from django.db.models import QuerySet

from annotations.models import Case, Project
from annotations.taxonomy.lookup import Taxonomy
from indexer.features.case_features import CaseFeatures
from indexer.features.learnable import learnable_cases
from indexer.forecasting.generators import Concealed
from indexer.forecasting.seconds import CaseSeconds
from inference.features.spec import FeatureSpec
from inference.forecast.case_video import CaseVideo
from inference.forecast.tree import Tree
from inference.progress import Progress, within
from inference.recording import Recording


class Corpus:
    def __init__(
        self, project: Project, spec: FeatureSpec, progress: Progress, *, left_out: QuerySet[Case] | None = None
    ) -> None:
        """Also encodes the videos whose features are not cached yet."""
        taxonomy = Taxonomy(project)
        cases = learnable_cases(
            project, taxonomy, left_out, lambda case, revision: CaseSeconds(case, revision, taxonomy), needs_video=False
        )
        self.label_ids = list(taxonomy.labels)
        self._cases = {each.case.name: each.samples for each in cases}
        recordings = []
        for number, each in enumerate(cases):
            if each.samples.videos:
                CaseFeatures(each.case, spec).features(within(progress, number / len(cases), (number + 1) / len(cases)))
            recordings.append(replace(each.samples.recording(self.label_ids, spec), labels=each.labels))
        self.tree = Tree([tuple(label.path) for label in taxonomy.labels.values()])
        width = max(recording.features.shape[1] for recording in recordings)
        self.recordings = [
            each if each.features.size else replace(each, features=np.zeros((len(each.labels), width), np.float16))
            for each in recordings
        ]

    def seconds_of(self, name: str) -> CaseSeconds:
        return self._cases[name]

    def concealed(self, recordings: list[Recording]) -> dict[str, Any]:
        """What `case_videos` leaves out of these, as `PreviewGenerator.concealed` holds it."""
        cases = (self._cases[recording.name] for recording in recordings)
        return {str(each.case.pk): Concealed.of(each.visibility).as_json() for each in cases}

    def case_videos(self) -> list[CaseVideo]:
        """The cases that have labelled video from inside the body."""
        videos = (self._cases[recording.name].case_video(recording) for recording in self.recordings)
        return [video for video in videos if video.usable.any()]

    def provenance(self, recordings: list[Recording], seed: int) -> dict[str, Any]:
        revisions = [self._cases[recording.name].revision.pk for recording in recordings]
        return {"label_ids": self.label_ids, "training_revisions": revisions, "seed": seed}
