"""What a project's trusted timelines usually do, for the digit keys and the list before Submit."""

from collections import Counter, defaultdict
from itertools import combinations, groupby, pairwise
from statistics import fmean

from msgspec import Struct

from annotations import timelines
from annotations.models import Case
from annotations.taxonomy.lookup import Taxonomy
from indexer.editor.guidance import MAX_SUGGESTIONS

LATEST_CASES = 30
FEWEST_CASES = 2
USUAL = 0.8  # of the cases


class UsualOrder(Struct):
    next: dict[int, list[int]]  # the labels that follow each label, the commonest first
    common: list[int]
    phases: list[str]  # the top-level names that nearly every case has, in their usual order
    orders: list[tuple[str, str]]  # the first begins before the second in every case that has both


def usual_order(case: Case) -> UsualOrder:
    """Of the project's other cases, so that a case's own mistakes do not look usual."""
    taxonomy, others = Taxonomy(case.project), case.project.cases.exclude(pk=case.pk).exclude(trusted_revision=None)
    cases = []
    for other in others.select_related("trusted_revision").order_by("-pk")[:LATEST_CASES]:
        segments = timelines.read(other.trusted_revision, other.layout(), taxonomy).segments
        if labels := [label for label, _ in groupby(segment.label for segment in segments)]:
            cases.append(labels)
    follows: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for labels in cases:
        for before, after in pairwise(labels):
            follows[before][after] += 1
    phases = [list(dict.fromkeys(taxonomy.labels[label].path[0] for label in labels)) for labels in cases]
    pairs = Counter(pair for own in phases for pair in combinations(own, 2))
    counts = Counter(phase for own in phases for phase in own)
    usual = [phase for phase, count in counts.items() if count >= max(USUAL * len(cases), FEWEST_CASES)]
    return UsualOrder(
        next={label: _commonest(counted) for label, counted in follows.items()},
        common=_commonest(Counter(label for labels in cases for label in labels)),
        phases=sorted(usual, key=lambda phase: fmean(own.index(phase) for own in phases if phase in own)),
        orders=[pair for pair, count in pairs.items() if count >= FEWEST_CASES and pair[::-1] not in pairs],
    )


def _commonest(counts: Counter[int]) -> list[int]:
    return [label for label, _ in counts.most_common(MAX_SUGGESTIONS)]
