"""The cases in which people reviewed range events, with their video's features, for a detector to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
from django.db.models import QuerySet

from annotations import review
from annotations.events import of_type
from annotations.models import Case, EventType, Project
from annotations.segments import Segment
from annotations.taxonomy.lookup import Taxonomy
from indexer.features.case_features import CaseFeatures
from indexer.features.learnable import LearnableCase, can_be_learned, each_video_once
from inference.events.cases import ABSENT, PRESENT, EventCase, learnable_types
from inference.events.training import needs_patches, training_cases
from inference.features.spec import FeatureSpec
from inference.progress import Progress, shares
from inference.recording import Labels


@dataclass(frozen=True)
class EventSet:
    types: list[EventType] = field(default_factory=list)  # none, if there is nothing to learn
    cases: list[EventCase] = field(default_factory=list)
    sources: list[LearnableCase[CaseFeatures]] = field(default_factory=list)


def event_set(
    project: Project, spec: FeatureSpec, progress: Progress, *, left_out: QuerySet[Case] | None = None
) -> EventSet:
    """The types that people have seen both present and absent, in imported and approved timelines."""
    taxonomy = Taxonomy(project)
    if not (types := [each for each in taxonomy.event_types.values() if can_be_learned(each)]):
        return EventSet()
    ids = [each.pk for each in types]
    sources = each_video_once(
        project, left_out, lambda case, _: CaseFeatures(case, spec), lambda own: trusted_presence(own, ids, taxonomy)
    )
    if not sources or not (kept := learnable_types([each.labels for each in sources])).any():
        return EventSet()
    sources = [sources[number] for number in training_cases([each.labels[kept] for each in sources])]
    with_patches, cases = needs_patches([each.labels[kept] for each in sources], spec), []
    for each, share in zip(sources, shares(progress, [len(each.samples.grid) for each in sources]), strict=True):
        each.samples.with_patches = with_patches
        cases.append(EventCase(each.case.name, each.samples.features(share), each.labels[kept], each.samples.patches()))
    return EventSet(list(compress(types, kept)), cases, sources)


def trusted_presence(samples: CaseFeatures, type_ids: Sequence[int], taxonomy: Taxonomy) -> Labels:
    """[types, T], by the case's imported or approved timeline. Absence counts only where someone looked."""
    events, checks = review.trusted_events(samples.case, taxonomy)
    rows = []
    for type_id in type_ids:
        segments = [
            Segment(span.part, span.start_us, span.end_us, state)
            for state, spans in ((ABSENT, of_type(checks, type_id)), (PRESENT, of_type(events, type_id)))
            for span in spans
        ]
        rows.append(samples.grid.rasterise(segments, {ABSENT: ABSENT, PRESENT: PRESENT}))
    return np.array(rows, dtype=np.int8)
