"""What the editor's screens show: the confidence, the finish line, and the next strip or page."""

from itertools import islice

import numpy as np
from msgspec import Struct

from annotations.segments import Span
from indexer.editor.guidance import MAX_SUGGESTIONS, Guide
from inference.guidance import grid, tour
from inference.guidance.finish import doubtful_places, next_screen
from inference.guidance.looks import picture_changes
from inference.recording import UNLABELLED, Labels


class Confidence(Struct):
    part: int
    interval_us: int
    values: list[int]  # per cent, one for each interval


class Place(Span, frozen=True):
    wrong_us: int


class Finish(Struct):
    wrong_us: int
    places: list[Place]
    done: bool  # more questions will not help


class Still(Span, frozen=True):
    label: int | None
    confidence: float
    guesses: list[int]


class Tile(Still, frozen=True):
    stretch: Span


class Strip(Struct):
    level: int
    stills: list[Still]
    worthwhile: bool


class Page(Struct):
    level: int
    label: int
    guesses: list[int]
    tiles: list[Tile]
    worthwhile: bool


class Advice(Struct):
    confidence: list[Confidence]
    finish: Finish
    proposed: list[Span]
    strip: Strip | None = None
    page: Page | None = None
    next: Span | None = None


def advise(guide: Guide, screen: str | None = None, level: int = 0, *, ask: bool = True) -> Advice:
    """`screen` is "tour" or "grid", or None for whichever helps most."""
    belief, samples = guide.belief, guide.grid
    best, doubt, looks = next_screen(belief), belief.doubt[-1], belief.basis.looks
    percent = np.rint(100 * (1 - doubt)).astype(int)
    places = [
        Place(*_bounds(span), round(float(doubt[samples.samples_in(span)].sum()) * samples.interval_us))
        for place in doubtful_places(belief)
        for span in _spans(guide, place.start, place.end)
    ]
    advice = Advice(
        [Confidence(part, samples.interval_us, percent[own].tolist()) for part, own in samples.slices.items()],
        Finish(round(doubt @ (samples.ends - samples.starts)), places, done=not (best and best.worthwhile)),
        [] if guide.has_model or looks is None else [samples.span(sample) for sample in picture_changes(looks)],
    )
    if screen == "tour":
        best = tour.next_strip(belief, min(level, belief.basis.last_level))
    elif screen == "grid":
        best = grid.next_page(belief)
    if best and ask:
        free = best.samples[~guide.settled[best.samples]]
        if isinstance(best, tour.Strip):
            advice.strip, advice.next = _strip(guide, best), samples.span(free[len(free) // 2])
        else:
            advice.page, advice.next = _page(guide, best), samples.span(free[doubt[free].argmax()])
    return advice


def _strip(guide: Guide, strip: tour.Strip) -> Strip:
    nodes = guide.belief.basis.nodes[strip.level]
    stills = [Still(*_still(guide, sample, nodes)) for sample in strip.samples.tolist()]
    return Strip(_lane(guide, strip.level), stills, strip.worthwhile)


def _page(guide: Guide, page: grid.Page) -> Page:
    basis, tiles = guide.belief.basis, []
    for sample, start, end in zip(page.samples.tolist(), page.starts, page.ends, strict=True):
        stretch = next(span for span in _spans(guide, start, end) if span.part == guide.grid.parts[sample])
        tiles.append(Tile(*_still(guide, sample, basis.names[-1]), stretch))
    label, guesses = int(guide.shown[page.samples[0]]), _guesses(guide, page.samples, basis.names[-1])
    return Page(_lane(guide, basis.last_level), label, guesses, tiles, page.worthwhile)


def _still(guide: Guide, sample: int, groups: Labels) -> tuple[int, int, int, int | None, float, list[int]]:
    label, confidence = int(guide.shown[sample]), round(1 - float(guide.belief.doubt[-1, sample]), 2)
    guesses = _guesses(guide, np.array([sample]), groups)
    return *_bounds(guide.grid.span(sample)), None if label == UNLABELLED else label, confidence, guesses


def _guesses(guide: Guide, samples: Labels, groups: Labels) -> list[int]:
    """With no model, the labels that have been given come before the project's others."""
    likeliest = guide.label_ids[guide.belief.guesses(samples, groups)].tolist()
    others = [] if guide.has_model else islice(guide.taxonomy.labels, 2 * MAX_SUGGESTIONS)
    return list(dict.fromkeys([*likeliest, *others]))[:MAX_SUGGESTIONS]


def _lane(guide: Guide, level: int) -> int:
    """The evidence's last level is always the whole label."""
    last = len(guide.taxonomy.levels) - 1
    return last if level == guide.belief.basis.last_level else min(level, last)


def _spans(guide: Guide, first: int, stop: int) -> list[Span]:
    samples = guide.grid
    pieces = ((part, max(first, own.start), min(stop, own.stop)) for part, own in samples.slices.items())
    return [
        Span(part, int(samples.starts[low]), int(samples.ends[high - 1])) for part, low, high in pieces if low < high
    ]


def _bounds(span: Span) -> tuple[int, int, int]:
    return span.part, span.start_us, span.end_us
