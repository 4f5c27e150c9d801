"""A model's evidence about a case, as a timeline in today's labels."""

from collections.abc import Sequence

import numpy as np
from django.db import transaction

from annotations import timelines
from annotations.models import Case
from annotations.segments import Event, Segment
from annotations.taxonomy.lookup import Taxonomy
from indexer.features.grid import SampleGrid
from indexer.features.label_classes import classes_by_label
from indexer.models import ModelVersion, Prelabel
from indexer.storage import files
from inference.decoding.evidence import Decoding, Evidence, decode
from inference.recording import UNLABELLED, Floats, Labels


def store_prelabel(
    case: Case, version: ModelVersion, grid: SampleGrid, evidence: Evidence, events: Sequence[Event] = ()
) -> Prelabel:
    prelabel = Prelabel(
        model=version,
        parts=[list(part) for part in grid.durations.items()],
        interval_us=grid.interval_us,
        unfamiliar=evidence.unfamiliar,
    )
    evidence.save(prelabel.evidence_file)
    files.publish(prelabel.evidence_file)
    segments, confidence = decoded(version, grid, evidence)
    prelabel.confidence = round(float(confidence.mean()), 3)
    with transaction.atomic():
        prelabel.revision = timelines.save_prelabel(case, str(version), segments, events)
        prelabel.save()
    return prelabel


def decoded(version: ModelVersion, grid: SampleGrid, evidence: Evidence) -> tuple[list[Segment], Floats]:
    """The model's timeline, and its confidence at each sample."""
    classes, decoding = Classes(version, evidence, Taxonomy(version.project)), decode(evidence)
    confidence = classes.probability(decoding, decoding.labels)
    return grid.segments(classes.label_ids[decoding.labels], confidence), confidence


class Classes:
    """The candidates of a pre-label as today's labels. After a merge, several are one label."""

    def __init__(self, version: ModelVersion, evidence: Evidence, taxonomy: Taxonomy) -> None:
        label_ids = [version.label_ids[path] for path in evidence.paths]
        self.label_ids = np.array([taxonomy.resolve(label_id) for label_id in label_ids])
        self.by_label = classes_by_label(label_ids, taxonomy)

    def probability(self, decoding: Decoding, classes: Labels) -> Floats:
        """How likely each sample's label is. An unlabelled sample has 0."""
        same_label = (self.label_ids[classes, None] == self.label_ids) & (classes != UNLABELLED)[:, None]
        probability: Floats = np.clip(decoding.posterior.sum(axis=1, where=same_label), 0, 1)
        return probability
