"""Which cases, and which of their labels, may be learned from. Classifiers and forecasters both ask here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from django.db.models import Exists, OuterRef, QuerySet

from annotations.errors import Refusal
from annotations.models import Case, EventType, FormerVideo, Project, ReviewEvent, Revision, User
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
    labels: Labels  # for each sample, its label's place in the taxonomy; or for events, a row for each type


def learnable_cases(
    project: Project,
    taxonomy: Taxonomy,
    left_out: QuerySet[Case] | None,
    sample: Callable[[Case, Revision], SamplesT],
    *,
    needs_video: bool,
) -> list[LearnableCase[SamplesT]]:
    """The imported and approved timelines, by the names of their cases. Refuses if there are none."""
    if found := each_video_once(
        project, left_out, sample, lambda samples: samples.trusted_labels(taxonomy), needs_video=needs_video
    ):
        return found
    if needs_video and _trusted(project, left_out).exists():
        raise Refusal(f"None of the labels of {project} have their video. Ingest the videos into the same cases.")
    raise Refusal(f"{project} has no labels to learn from. Import a Label Studio export, or approve a timeline.")


def each_video_once(
    project: Project,
    left_out: QuerySet[Case] | None,
    sample: Callable[[Case, Revision], SamplesT],
    labels_of: Callable[[SamplesT], Labels],
    *,
    needs_video: bool = True,
) -> list[LearnableCase[SamplesT]]:
    """The trusted cases that have such labels, by name.

    Each video counts once, and not at all if a case that is left out has it, so that no held-out case is learned
    under another name. Where two cases label the same video, an approved one goes before an imported one.
    """
    trusted = _trusted(project, left_out)
    seen = set(Video.objects.filter(part__case__in=left_out or []).values_list("sha256", flat=True))
    found = []
    for case in trusted.filter(pk__in=Video.objects.values("part__case")) if needs_video else trusted:
        assert case.trusted_revision
        samples = sample(case, case.trusted_revision)
        labels = labels_of(samples)
        for video, place in samples.places_of_videos().items():
            if video.sha256 in seen:
                labels[..., place] = UNLABELLED
            elif (labels[..., place] != UNLABELLED).any():
                seen.add(video.sha256)
        if (labels != UNLABELLED).any():
            found.append(LearnableCase(case, case.trusted_revision, samples, labels))
    return sorted(found, key=lambda each: each.case.name)


def can_be_learned(event_type: EventType) -> bool:
    """A point is too brief for the samples, and out of body has a detector of its own."""
    return not (event_type.is_point or event_type.out_of_body)


def timelines_without_video(
    project: Project, taxonomy: Taxonomy, left_out: QuerySet[Case] | None, interval_us: int
) -> list[Labels]:
    """They still teach the order and the lengths of labels."""
    classes, found = {label_id: index for index, label_id in enumerate(taxonomy.labels)}, []
    for case in _trusted(project, left_out).exclude(pk__in=Video.objects.values("part__case")):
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


def _trusted(project: Project, left_out: QuerySet[Case] | None) -> QuerySet[Case]:
    """Approved cases first."""
    is_approved = Exists(standing_approvals().filter(revision=OuterRef("trusted_revision")))
    cases = project.cases.exclude(pk__in=project.cases.none() if left_out is None else left_out)
    return cases.exclude(trusted_revision=None).select_related("trusted_revision").order_by(is_approved.desc(), "name")
