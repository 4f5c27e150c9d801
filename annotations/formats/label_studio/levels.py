"""Which control holds which level of a label, when an export has several."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, product
from statistics import fmean

from msgspec import Struct

from annotations.errors import Refusal
from annotations.formats.label_studio.config import REGION_KINDS, Config, control_key, level_named
from annotations.formats.label_studio.marks import Mark
from annotations.segments import Span, union
from annotations.taxonomy.paths import name_key

MAX_LABELS_PER_REGION = 20


class Region(Struct, frozen=True, gc=False):
    start_us: int
    end_us: int
    labels: tuple[str, ...]  # none if it was left unlabelled; several if they cannot all be kept
    level: int = 0


@dataclass(frozen=True)
class Levels:
    order: list[str]  # the controls that are read, coarsest first
    stacked: list[str]  # those of them that draw regions beneath one another

    def regions(self, marks: list[Mark]) -> list[Region]:
        """Regions of one level with the same ends become one, in which the last drawn comes first."""
        labels: dict[tuple[int, int, int], list[tuple[str, ...]]] = defaultdict(list)
        for mark, details in _with_details([mark for mark in marks if mark.control in self.order]):
            details.sort(key=lambda detail: (detail.kind != "taxonomy", self.order.index(detail.control)))
            place = mark.start_us, mark.end_us, self.stacked.index(mark.control) if mark.control in self.stacked else 0
            labels[place].append(_paths(mark, details)[:MAX_LABELS_PER_REGION])
        return [
            Region(start, end, tuple(dict.fromkeys(chain(*reversed(drawn)))), level)
            for (start, end, level), drawn in labels.items()
        ]


def find_levels(annotations: list[list[Mark]], configs: Sequence[Config], chosen: Sequence[str]) -> Levels:
    """`chosen` is the user's word. Without it, the controls' names decide, then the config, then their coarseness."""
    by_control = defaultdict(list)
    for marks in annotations:
        for mark in marks:
            by_control[mark.control].append(mark)
    order = list(dict.fromkeys(map(control_key, chosen)))
    if not order:
        order = _coarsest_first(by_control, configs)
    elif by_control and by_control.keys().isdisjoint(order):
        raise Refusal(f"No control is named {' or '.join(chosen)}. The export has {', '.join(by_control)}.")
    stacked: set[str] = set()
    for marks in annotations if len(order) > 1 else []:
        drawn = [mark for mark, _ in _with_details([mark for mark in marks if mark.control in order])]
        if chosen or _lie_on_one_another(drawn):
            stacked.update(mark.control for mark in drawn)
    return Levels(order, [control for control in order if control in stacked])


def covered_us(marks: list[Mark]) -> int:
    return sum(span.duration_us for span in union(Span(0, mark.start_us, mark.end_us) for mark in marks))


def _coarsest_first(by_control: dict[str, list[Mark]], configs: Sequence[Config]) -> list[str]:
    for rank in (level_named, *(config.position for config in configs)):
        ranks = {control: found for control in by_control if (found := rank(control)) is not None}
        if len(set(ranks.values())) == len(by_control):
            return sorted(ranks, key=ranks.__getitem__)

    def fineness(control: str) -> tuple[bool, float, int, str]:
        marks = by_control[control]
        draws = marks[0].kind in REGION_KINDS
        length = fmean(mark.end_us - mark.start_us for mark in marks) if draws else 0
        return not draws, -length, len({mark.labels for mark in marks}), control

    # Those whose names tell keep their order among the places that they take.
    order = sorted(by_control, key=fineness)
    named = iter(sorted((each for each in order if level_named(each) is not None), key=lambda c: level_named(c) or 0))
    return [control if level_named(control) is None else next(named) for control in order]


def _lie_on_one_another(marks: list[Mark]) -> bool:
    """Levels do. Controls that merely share out a long list of labels take turns."""
    each = [covered_us([mark for mark in marks if mark.control == control]) for control in {m.control for m in marks}]
    return len(each) > 1 and sum(each) - covered_us(marks) >= min(each) / 2


def _with_details(marks: list[Mark]) -> list[tuple[Mark, list[Mark]]]:
    """Each region with its per-region choices. A choice that belongs to no region is one itself."""
    regions: list[tuple[Mark, list[Mark]]] = []
    details: dict[object, list[Mark]] = {}
    for mark in sorted(marks, key=lambda mark: mark.kind not in REGION_KINDS):
        place = mark.place
        if mark.kind in REGION_KINDS or place not in details:
            details[place] = []
            regions.append((mark, details[place]))
        elif mark.labels:
            details[place].append(mark)
    return regions


def _paths(mark: Mark, details: list[Mark]) -> tuple[str, ...]:
    if not details:
        return mark.labels
    paths = []
    for label, *picked in product(mark.labels or [""], *(detail.labels for detail in details)):
        names, in_taxonomy = label.split(".") if label else [], set[str]()
        for detail, text in zip(details, picked, strict=True):
            more = text.split(".")
            if detail.kind == "taxonomy":  # its path may start again from the top
                repeats = list(map(name_key, more[: len(names)])) == list(map(name_key, names))
                names = more if repeats else names + more
                in_taxonomy.update(map(name_key, more))
            elif name_key(text) not in in_taxonomy:
                names = names + more
        paths.append(".".join(names))
        if len(paths) == MAX_LABELS_PER_REGION:
            break
    return tuple(paths)
