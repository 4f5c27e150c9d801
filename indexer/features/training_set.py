"""A project's trusted timelines with their video's features, for a classifier to learn from."""

from dataclasses import dataclass

from django.db.models import QuerySet

from annotations.models import Case, Project, Revision
from annotations.taxonomy.lookup import Taxonomy
from indexer.features.case_features import CaseFeatures
from indexer.features.learnable import learnable_cases, timelines_without_video
from inference.classifiers.protocol import Preset
from inference.features.spec import FeatureSpec
from inference.progress import Progress, shares
from inference.recording import LabelPath, Labels, Recording


@dataclass(frozen=True)
class TrainingSet:
    recordings: list[Recording]
    case_features: list[CaseFeatures]
    revisions: list[Revision]
    label_ids: list[int]
    paths: list[LabelPath]
    more_timelines: list[Labels]  # of the cases without video


def training_set(
    project: Project, spec: FeatureSpec, preset: Preset, progress: Progress, *, left_out: QuerySet[Case] | None = None
) -> TrainingSet:
    """The imported and approved timelines, with what the preset needs of their video."""
    taxonomy = Taxonomy(project)
    cases = learnable_cases(project, taxonomy, left_out, lambda case, _: CaseFeatures(case, spec), needs_video=True)
    paths = [tuple(label.path) for label in taxonomy.labels.values()]
    for number in preset.patch_cases([each.labels for each in cases], paths, spec):
        cases[number].samples.with_patches = True
    return TrainingSet(
        recordings=[
            Recording(each.case.name, each.samples.features(share), each.labels, each.samples.patches())
            for each, share in zip(cases, shares(progress, [len(each.labels) for each in cases]), strict=True)
        ],
        case_features=[each.samples for each in cases],
        revisions=[each.revision for each in cases],
        label_ids=list(taxonomy.labels),
        paths=paths,
        more_timelines=timelines_without_video(project, taxonomy, left_out, spec.interval_us),
    )
