"""Which cases, and which of their labels, a model may learn from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from django.db.models import Exists, OuterRef, QuerySet

from annotations.errors import Refusal
from annotations.models import Case, Project, Revision
from annotations.projects import find_case
from annotations.review import standing_approvals
from annotations.taxonomy.lookup import Taxonomy
from indexer.features.case_features import CaseFeatures
from indexer.models import Video
from inference.features.spec import FeatureSpec
from inference.progress import Progress, within
from inference.recording import UNLABELLED, LabelPath, Labels, Recording


@dataclass(frozen=True)
class TrainingSet:
    recordings: list[Recording]
    footage: list[CaseFeatures]
    revisions: list[Revision]
    label_ids: list[int]
    paths: list[LabelPath]


def training_set(project: Project, spec: FeatureSpec, exclude: Sequence[str], progress: Progress) -> TrainingSet:
    """The imported and approved timelines that have video."""
    taxonomy = Taxonomy(project)
    excluded = [find_case(project, name).pk for name in exclude]
    cases = project.cases.exclude(pk__in=excluded).exclude(trusted_revision=None).select_related("trusted_revision")
    if not cases:
        raise Refusal(f"{project} has no labels to learn from. Import a Label Studio export, or approve a timeline.")

    seen = set(Video.objects.filter(part__case__in=excluded).values_list("sha256", flat=True))
    labelled: list[tuple[CaseFeatures, Revision, Labels]] = []
    for case in approved_first(cases.filter(pk__in=Video.objects.values("part__case"))):
        assert case.trusted_revision
        footage = CaseFeatures(case, spec)
        labels = footage.trusted_labels(taxonomy)
        count_once(labels, {video: footage.grid.slices[video.pk] for video in footage.videos}, seen)
        if (labels != UNLABELLED).any():
            labelled.append((footage, case.trusted_revision, labels))
    if not labelled:
        raise Refusal(f"None of the labels of {project} have their video. Ingest the videos into the same cases.")

    labelled.sort(key=lambda each: each[0].case.name)
    edges = np.cumsum([0, *(len(labels) for _, _, labels in labelled)])
    shares = [within(progress, start / edges[-1], end / edges[-1]) for start, end in pairwise(edges)]
    return TrainingSet(
        recordings=[
            Recording(footage.case.name, footage.features(share), labels)
            for (footage, _, labels), share in zip(labelled, shares, strict=True)
        ],
        footage=[footage for footage, _, _ in labelled],
        revisions=[revision for _, revision, _ in labelled],
        label_ids=list(taxonomy.labels),
        paths=[tuple(label.path) for label in taxonomy.labels.values()],
    )


def approved_first(cases: QuerySet[Case]) -> QuerySet[Case]:
    is_approved = Exists(standing_approvals().filter(revision=OuterRef("trusted_revision")))
    return cases.order_by(is_approved.desc(), "name")


def count_once(labels: Labels, places: Mapping[Video, slice], seen: set[str]) -> None:
    """Unlabels each video that another case has labelled, so that a held-out case is not learned under another name."""
    for video, samples in places.items():
        if video.sha256 in seen:
            labels[samples] = UNLABELLED
        elif (labels[samples] != UNLABELLED).any():
            seen.add(video.sha256)
