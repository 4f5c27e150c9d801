"""Where a held-out model agreed with a case's labels and where it did not: for ribbons, galleries and disputes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from annotations.models import Case, Project, Revision, Status
from annotations.segments import SECOND, Segment
from annotations.taxonomy.lookup import Taxonomy
from indexer.features.grid import SampleGrid
from indexer.models import HeldOutCase, ModelVersion
from inference.decoding.evidence import Decoding
from inference.recording import UNLABELLED, Labels

# A model disputes a label when it is this sure of another, for longer than a misplaced boundary would explain.
DISPUTE_CONFIDENCE = 0.9
DISPUTE_US = 3 * SECOND
# For a query to leave unread.
REVISION_CONTENT = [f"revision__{field}" for field in Revision.CONTENT_FIELDS]


class Stretch(Segment, frozen=True):
    """`label` and `confidence` are the model's."""

    truth: int | None = None

    def as_row(self) -> list[float | None]:
        return [self.part, self.start_us, self.end_us, self.label, self.confidence, self.truth]

    def as_labelled(self) -> Segment | None:
        return None if self.truth is None else Segment(self.part, self.start_us, self.end_us, self.truth)


@dataclass(frozen=True)
class Dispute:
    case: Case
    stretch: Stretch


def record(
    version: ModelVersion, revision: Revision, grid: SampleGrid, truth: Labels, decoding: Decoding
) -> HeldOutCase:
    label_ids = version.label_ids
    # One number for each pair of true and predicted class, so that a run of it is a stretch where neither changes.
    pairs = (truth - UNLABELLED) * len(label_ids) + decoding.predicted
    stretches = []
    for run in grid.segments(pairs, decoding.confidence):
        labelled, predicted = divmod(run.label, len(label_ids))
        true_id = label_ids[labelled + UNLABELLED] if labelled else None
        stretches.append(
            Stretch(run.part, run.start_us, run.end_us, label_ids[predicted], run.confidence, truth=true_id)
        )
    disputed = [each for each in stretches if _is_disputed(each)]
    return HeldOutCase(
        model=version,
        revision=revision,
        stretch_rows=[each.as_row() for each in stretches],
        disputed_rows=[each.as_row() for each in disputed],
    )


def read(rows: list[list[int]], taxonomy: Taxonomy) -> Iterator[Stretch]:
    for part, start, end, label, confidence, truth in rows:
        yield Stretch(part, start, end, taxonomy.resolve(label), confidence, truth=truth and taxonomy.resolve(truth))


def disputes(project: Project, taxonomy: Taxonomy) -> list[Dispute]:
    """By the newest model that held cases out, strongest first. A case drops out once someone edits or approves it."""
    newest = HeldOutCase.objects.filter(model__project=project).values_list("model", flat=True).last()
    untouched = project.cases.filter(status=Status.IMPORTED).values("current_revision")
    rows = HeldOutCase.objects.filter(model=newest, revision__in=untouched).select_related("revision__timeline__case")
    found = [
        Dispute(row.revision.timeline.case, stretch)
        for row in rows.defer("stretch_rows", *REVISION_CONTENT)
        for stretch in read(row.disputed_rows, taxonomy)
        if _is_disputed(stretch)
    ]
    return sorted(found, key=lambda each: -(each.stretch.confidence or 0) * np.sqrt(each.stretch.duration_us))


def _is_disputed(stretch: Stretch) -> bool:
    sure = (stretch.confidence or 0) >= DISPUTE_CONFIDENCE and stretch.duration_us >= DISPUTE_US
    return sure and stretch.truth not in (None, stretch.label)
