"""Which cases, and which of their labels, may be learned from. Classifiers and forecasters both ask here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from django.db.models import Exists, OuterRef, QuerySet

from annotations.errors import Refusal
from annotations.models import Case, FormerVideo, Project, ReviewEvent, Revision, User
from annotations.projects import find_case
from annotations.review import standing_approvals, trusted_segments
from annotations.taxonomy.lookup import Taxonomy
from indexer.features.grid import SampleGrid
from indexer.jobs.kinds import all_kinds
from indexer.models import Job, TrainingPlan, Video
from inference.recording import UNLABELLED, Labels


class Samples(Protocol):
    """A case as the row of samples that a model sees."""

    def trusted_labels(self, taxonomy: Taxonomy) -> Labels: ...

    def places_of_videos(self) -> dict[Video, slice]: ...


SamplesT = TypeVar("SamplesT", bound=Samples)


@dataclass(frozen=True)
class LearnableCase(Generic[SamplesT]):
    case: Case
    revision: Revision
    samples: SamplesT
    labels: Labels  # for each sample, its label's place in the taxonomy


def learnable_cases(
    project: Project,
    taxonomy: Taxonomy,
    left_out: QuerySet[Case] | None,
    sample: Callable[[Case, Revision], SamplesT],
    *,
    needs_video: bool,
) -> list[LearnableCase[SamplesT]]:
    """The imported and approved timelines, by the names of their cases. Refuses if there are none.

    Each video counts once, and not at all if a case that is left out has it, so that no held-out case is learned
    under another name. Where two cases label the same video, an approved one goes before an imported one.
    """
    left_out = project.cases.none() if left_out is None else left_out
    trusted = _trusted(project, left_out)
    seen = set(Video.objects.filter(part__case__in=left_out).values_list("sha256", flat=True))
    found = []
    for case in trusted.filter(pk__in=Video.objects.values("part__case")) if needs_video else trusted:
        assert case.trusted_revision
        samples = sample(case, case.trusted_revision)
        labels = samples.trusted_labels(taxonomy)
        for video, place in samples.places_of_videos().items():
            if video.sha256 in seen:
                labels[place] = UNLABELLED
            elif (labels[place] != UNLABELLED).any():
                seen.add(video.sha256)
        if (labels != UNLABELLED).any():
            found.append(LearnableCase(case, case.trusted_revision, samples, labels))
    if found:
        return sorted(found, key=lambda each: each.case.name)
    if needs_video and trusted.exists():
        raise Refusal(f"None of the labels of {project} have their video. Ingest the videos into the same cases.")
    raise Refusal(f"{project} has no labels to learn from. Import a Label Studio export, or approve a timeline.")


def timelines_without_video(
    project: Project, taxonomy: Taxonomy, left_out: QuerySet[Case] | None, interval_us: int
) -> list[Labels]:
    """They still teach the order and the lengths of labels."""
    classes, found = {label_id: index for index, label_id in enumerate(taxonomy.labels)}, []
    trusted = _trusted(project, project.cases.none() if left_out is None else left_out)
    for case in trusted.exclude(pk__in=Video.objects.values("part__case")):
        if segments := trusted_segments(case, taxonomy):
            found.append(SampleGrid(case.layout().durations, interval_us).rasterise(segments, classes))
    return [labels for labels in found if (labels != UNLABELLED).any()]


def cases_named(project: Project, names: Sequence[str]) -> QuerySet[Case]:
    """Refuses a name that is no case's, since a misspelt exclusion would be learned from."""
    return project.cases.filter(pk__in=[find_case(project, name).pk for name in names])


def has_labelled_video(project: Project, left_out: QuerySet[Case]) -> bool:
    """Whether there is anything for a classifier to learn from."""
    with_video = set(Video.objects.filter(part__case__project=project).values_list("pk", flat=True))
    taxonomy = Taxonomy(project)
    return any(
        segment.part in with_video
        for case in _trusted(project, left_out).iterator()
        for segment in trusted_segments(case, taxonomy)
    )


def if_same_training_data(job: Job, user: User | None) -> bool:
    """The rule for repeats of a job that learns: it answers them until what may be learned from changes."""
    since = job.started_at or job.created_at
    imports = [kind.name for kind in all_kinds() if kind.imports_cases]
    changes = (
        ReviewEvent.objects.filter(case__project=job.project_id, created_at__gt=since).exclude(
            kind=ReviewEvent.Kind.SUBMITTED
        ),
        job.project.jobs.filter(kind__in=imports, finished_at__gt=since),
        job.project.cases.filter(trusted_revision__created_at__gt=since),
        FormerVideo.objects.filter(part__case__project=job.project_id, until__gt=since),
        TrainingPlan.objects.filter(project=job.project_id, changed_at__gt=since),
    )
    return not any(each.exists() for each in changes)


def _trusted(project: Project, left_out: QuerySet[Case]) -> QuerySet[Case]:
    """Approved cases first."""
    is_approved = Exists(standing_approvals().filter(revision=OuterRef("trusted_revision")))
    cases = project.cases.exclude(pk__in=left_out).exclude(trusted_revision=None).select_related("trusted_revision")
    return cases.order_by(is_approved.desc(), "name")
