"""From the regions that someone drew to one label for each moment, with whatever was doubtful on the way."""

from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from operator import eq
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from annotations.formats.label_studio.levels import Region
from annotations.formats.label_studio.reading import Annotation
from annotations.overlaps import untangle
from annotations.segments import SECOND, Segment, clock, subtract

# Levels are drawn one at a time, so ends that are meant to coincide miss one another by up to this much.
SLIVER_US = SECOND // 2
_EARLIER_SHARE = {"middle": 0.5, "earlier": 1.0, "later": 0.0}


class Fixes(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """The user's word on an export's labels."""

    overlaps: Literal["middle", "earlier", "later"] | None = None  # who gets the time that two neighbours both claim
    labels: dict[str, str] = {}  # a label as the export has it, and the one that is meant
    regions: dict[str, str] = {}  # a doubt's key, and the region's label, or "" to leave it out

    @property
    def overlap_rule(self) -> str:
        return self.overlaps or "middle"

    def over(self, earlier: "Fixes") -> "Fixes":
        """What was said earlier holds wherever these say nothing."""
        return Fixes(
            overlaps=self.overlaps or earlier.overlaps,
            labels=earlier.labels | self.labels,
            regions=earlier.regions | self.regions,
        )


@dataclass(frozen=True)
class Doubt:
    key: str
    kind: Literal["unlabelled", "concurrent", "covered", "past_the_end"]
    text: str
    options: tuple[str, ...]
    kept: str


@dataclass
class Resolved:
    stretches: list[tuple[int, int, str]] = field(default_factory=list)
    overlaps: int = 0
    nested: int = 0
    doubts: list[Doubt] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def resolve(annotation: Annotation, duration_us: int, fixes: Fixes) -> Resolved:
    resolved = Resolved()
    regions = annotation.regions
    keys = [_key(annotation, region) for region in regions]
    texts = [fixes.regions.get(key, "".join(each.labels[:1])).strip() for key, each in zip(keys, regions, strict=True)]
    # Until the end, a region's number stands in for its label.
    tracks: list[list[Segment]] = [[] for _ in range(max((region.level for region in regions), default=0) + 1)]
    for number, region in enumerate(regions):
        if texts[number]:
            tracks[region.level].append(Segment(0, region.start_us, region.end_us, number))

    covered = set()
    for track in tracks:
        untangled = untangle(track, _EARLIER_SHARE[fixes.overlap_rule])
        resolved.overlaps += untangled.overlaps
        resolved.nested += untangled.nested
        track[:] = untangled.segments
        for hidden in untangled.hidden:
            covered.add(hidden.label)
            if keys[hidden.label] in fixes.regions:
                track[:] = sorted([*subtract(track, [hidden]), hidden], key=lambda segment: segment.start_us)
            else:
                texts[hidden.label] = ""

    for number, (key, region) in enumerate(zip(keys, regions, strict=True)):
        past_the_end = region.start_us >= duration_us or region.end_us > duration_us + SECOND
        if len(region.labels) != 1 or past_the_end or number in covered or key in fixes.regions:
            resolved.doubts.append(_doubt(key, region, texts[number], past_the_end and number not in covered))
    if len(tracks) == 1:
        resolved.stretches = [(each.start_us, each.end_us, texts[each.label]) for each in tracks[0]]
    else:
        _stack(tracks, texts, resolved)
    return resolved


def _key(annotation: Annotation, region: Region) -> str:
    """A correction is of a region as it was drawn and labelled, and lapses if its annotator changes either."""
    return ":".join(map(str, (annotation.key, region.level, region.start_us, region.end_us, *region.labels)))


def _doubt(key: str, region: Region, kept: str, past_the_end: bool) -> Doubt:
    at, labels = clock(region.start_us), region.labels
    if not labels:
        return Doubt(key, "unlabelled", f"the region at {at} has no label", labels, kept)
    if len(labels) > 1:
        return Doubt(key, "concurrent", f"the region at {at} has several labels", labels, kept)
    if past_the_end:
        return Doubt(key, "past_the_end", f"“{labels[0]}” at {at} runs past the video's end", labels, kept)
    return Doubt(key, "covered", f"“{labels[0]}” at {at} is wholly covered by other regions", labels, kept)


class _Piece(Struct):
    start_us: int
    end_us: int
    regions: tuple[int, ...]  # one for each level from the top
    is_sliver: bool


def _stack(tracks: list[list[Segment]], texts: list[str], resolved: Resolved) -> None:
    """Cuts at every level's edges, and joins the names that hold between two cuts."""
    pieces, orphaned_us = [], 0
    edges = sorted({edge for track in tracks for each in track for edge in (each.start_us, each.end_us)})
    for start, end in pairwise(edges):
        found = [_at(track, start) for track in tracks]
        path = [each for each in takewhile(bool, found) if each]
        orphaned_us += (end - start) * any(found[len(path) :])
        is_sliver = end - start < SLIVER_US and all(each.duration_us > end - start for each in found if each)
        if path:
            pieces.append(_Piece(start, end, tuple(each.label for each in path), is_sliver))

    joined = _absorb_slivers(pieces)
    resolved.stretches = [(each.start_us, each.end_us, ".".join(texts[n] for n in each.regions)) for each in joined]
    if slivers := len(pieces) - len(joined):
        resolved.notes.append(f"{slivers} edges that missed one of another level by under half a second were aligned.")
    if orphaned_us >= SLIVER_US:
        resolved.notes.append(f"{orphaned_us / SECOND:.1f} s of finer labels have no label above them; left out.")


def _at(track: list[Segment], time_us: int) -> Segment | None:
    index = bisect_right(track, time_us, key=lambda segment: segment.end_us)
    return track[index] if index < len(track) and track[index].start_us <= time_us else None


def _absorb_slivers(pieces: list[_Piece]) -> list[_Piece]:
    """A sliver goes to the neighbour with which it shares more levels. As a label, it would be one nobody meant."""
    kept = [replace(piece) for piece in pieces if not piece.is_sliver]
    ending, starting = {piece.end_us: piece for piece in kept}, {piece.start_us: piece for piece in kept}
    slivers = [piece for piece in pieces if piece.is_sliver]
    # Forwards and then backwards, so that slivers in a row can each reach a neighbour.
    for sliver in [*slivers, *reversed(slivers)]:
        around = filter(None, (ending.get(sliver.start_us), starting.get(sliver.end_us)))
        shared = [(sum(takewhile(bool, map(eq, each.regions, sliver.regions))), each) for each in around]
        depth, neighbour = max(shared, key=lambda pair: pair[0], default=(0, sliver))
        if sliver.is_sliver and depth:
            sliver.is_sliver = False
            neighbour.start_us = min(neighbour.start_us, sliver.start_us)
            neighbour.end_us = max(neighbour.end_us, sliver.end_us)
            ending[neighbour.end_us] = starting[neighbour.start_us] = neighbour
    return sorted([*kept, *(sliver for sliver in slivers if sliver.is_sliver)], key=lambda piece: piece.start_us)
