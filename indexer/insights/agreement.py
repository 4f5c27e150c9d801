"""How far people who labelled the same video agree."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import combinations, groupby

import numpy as np
from django.db.models import Count, OuterRef, Q, QuerySet, Subquery
from numpy.typing import NDArray

from annotations import packing, timelines
from annotations.models import Case, Part, Revision, Timeline
from annotations.segments import SECOND
from indexer.library.label_table import ABSENT, Ints, LabelTable
from indexer.library.runs import STRIDE

MOST_CASES = 15


@dataclass(frozen=True)
class Agreement:
    case_id: int
    case_name: str
    annotators: tuple[str, str]
    seconds: float  # that both labelled
    share: float
    kappa: float | None  # Cohen's; None if both used one and the same name throughout


def agreements(cases: QuerySet[Case], labels: LabelTable, level: int) -> list[Agreement]:
    """For each pair of imported annotators or blind readers, in the newest of these cases that have several."""
    imported = Q(kind=Timeline.Kind.IMPORTED) & ~Q(name=timelines.IMPORTED)
    own = Timeline.objects.filter(imported | Q(reading__withdrawn=False))
    shared = own.filter(case__in=cases).values("case").annotate(people=Count("pk")).filter(people__gt=1)
    newest = Revision.objects.filter(timeline=OuterRef("pk")).values("pk")[:1]
    chosen = own.filter(case__in=shared.order_by("-case").values("case")[:MOST_CASES])
    revisions = (
        Revision.objects.filter(pk__in=chosen.annotate(newest=Subquery(newest)).values("newest"))
        .select_related("timeline__case")
        .defer(*Revision.CONTENT_FIELDS)
        .order_by("-timeline__case__pk", "timeline__name")
    )
    found, by_id = [], _packed(tuple((revision.pk, revision.created_at) for revision in revisions))
    parts = Part.objects.filter(case__in={revision.timeline.case_id for revision in revisions})
    lengths = dict(parts.values_list("pk", "duration_us"))
    for case, group in groupby(revisions, lambda revision: revision.timeline.case):
        packed = {revision.timeline.name: _fitted(by_id[revision.pk], lengths) for revision in group}
        for pair in combinations(packed, 2):
            if scores := compare(packed[pair[0]], packed[pair[1]], labels, level):
                found.append(Agreement(case.pk, str(case), pair, *scores))
    return found


@lru_cache(maxsize=8)
def _packed(revisions: tuple[tuple[int, datetime], ...]) -> dict[int, NDArray[np.void]]:
    """A revision never changes. Its time is in the key because an id can come back after a rollback."""
    return {each.pk: packing.pack(each) for each in Revision.objects.filter(pk__in=dict(revisions))}


def _fitted(segments: NDArray[np.void], lengths: dict[int, int]) -> NDArray[np.void]:
    """A part may have been removed or shortened since it was labelled."""
    parts, at = np.unique(segments["part"], return_inverse=True)
    fitted = segments.copy()
    fitted["end_us"] = np.minimum(segments["end_us"], np.array([lengths.get(pk, 0) for pk in parts.tolist()])[at])
    return fitted[fitted["start_us"] < fitted["end_us"]]


def compare(
    one: NDArray[np.void], other: NDArray[np.void], labels: LabelTable, level: int
) -> tuple[float, float, float | None] | None:
    """Seconds labelled by both, the share of them with the same label down to this level, and kappa."""
    parts = np.union1d(one["part"], other["part"])

    def placed(segments: NDArray[np.void]) -> tuple[Ints, Ints, Ints]:
        segments = segments[np.lexsort((segments["start_us"], segments["part"]))]
        at = np.searchsorted(parts, segments["part"]) * STRIDE
        return at + segments["start_us"], at + segments["end_us"], labels.node[level][labels.numbers(segments["label"])]

    if not (len(one) and len(other)):
        return None
    sides = placed(one), placed(other)
    edges = np.unique(np.concatenate([times for side in sides for times in side[:2]]))
    first, second = (_nodes_at(edges[:-1], *side) for side in sides)
    both = (first != ABSENT) & (second != ABSENT)
    first, second, lengths = first[both], second[both], np.diff(edges)[both]
    if not (total := int(lengths.sum())):
        return None
    share, size = float(lengths[first == second].sum() / total), len(labels.labels)
    chance = float(np.bincount(first, lengths / total, size) @ np.bincount(second, lengths / total, size))
    return total / SECOND, share, None if np.isclose(chance, 1) else (share - chance) / (1 - chance)


def _nodes_at(times: Ints, starts: Ints, ends: Ints, nodes: Ints) -> Ints:
    at = np.searchsorted(starts, times, side="right") - 1
    return np.where((at >= 0) & (times < ends[at]), nodes[at], ABSENT)
