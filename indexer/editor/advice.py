"""What the editor's screens show: the confidence, the finish line, and the next strip or page."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from msgspec import Struct

from annotations.segments import Span
from indexer.editor.guidance import MAX_SUGGESTIONS, Guide
from indexer.features.grid import SampleGrid
from inference.guidance import grid, tour
from inference.guidance.sections import Section, chosen_screen
from inference.recording import UNLABELLED, Floats, Labels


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
    samples, outlooks = guide.grid, [section.outlook(guide.known, guide.labels) for section in guide.sections]
    doubt = np.concatenate([outlook.doubt for outlook in outlooks])
    percent, wrong_us = np.rint(100 * (1 - doubt)).astype(int), doubt * (samples.ends - samples.starts)
    places = [
        Place(*_bounds(span), round(wrong_us[samples.samples_in(span)].sum()))
        for section, outlook in zip(guide.sections, outlooks, strict=True)
        for place in outlook.places
        for span in _spans(samples, section.samples.start + place.start, section.samples.start + place.end)
    ]
    advice = Advice(
        [Confidence(part, samples.interval_us, percent[own].tolist()) for part, own in samples.slices.items()],
        Finish(round(wrong_us.sum()), places, done=not any(each.best and each.best.worthwhile for each in outlooks)),
        [samples.span(sample) for sample in guide.proposed],
    )
    if ask and (chosen := chosen_screen(guide.sections, outlooks, screen, level)):
        section, best = chosen
        board, asked = _Board(guide, section, doubt), section.samples.start + best.samples
        free = asked[~guide.settled[asked]]
        if isinstance(best, tour.Strip):
            advice.strip, advice.next = board.strip(best), samples.span(free[len(free) // 2])
        else:
            advice.page, advice.next = board.page(best), samples.span(free[doubt[free].argmax()])
    return advice


class _Board:
    """Puts one section's screens in the case's times and labels."""

    def __init__(self, guide: Guide, section: Section, doubt: Floats) -> None:
        self.guide, self.belief, self.doubt = guide, section.belief(guide.known), doubt
        self.basis, self.first = self.belief.basis, section.samples.start

    def strip(self, strip: tour.Strip) -> Strip:
        stills = [Still(*self._still(sample, self.basis.nodes[strip.level])) for sample in strip.samples.tolist()]
        return Strip(self._lane(strip.level), stills, strip.worthwhile)

    def page(self, page: grid.Page) -> Page:
        names, tiles = self.basis.names[-1], []
        for sample, start, end in zip(page.samples.tolist(), page.starts, page.ends, strict=True):
            still, pieces = self._still(sample, names), _spans(self.guide.grid, self.first + start, self.first + end)
            tiles.append(Tile(*still, next(piece for piece in pieces if piece.part == still[0])))
        label, guesses = int(self.guide.shown[self.first + page.samples[0]]), self._guesses(page.samples, names)
        return Page(self._lane(self.basis.last_level), label, guesses, tiles, page.worthwhile)

    def _still(self, sample: int, groups: Labels) -> tuple[int, int, int, int | None, float, list[int]]:
        guesses, in_case = self._guesses(np.array([sample]), groups), self.first + sample
        label, confidence = int(self.guide.shown[in_case]), round(1 - float(self.doubt[in_case]), 2)
        return *_bounds(self.guide.grid.span(in_case)), None if label == UNLABELLED else label, confidence, guesses

    def _guesses(self, samples: Labels, groups: Labels) -> list[int]:
        """With no model, the labels that have been given come before the project's others."""
        likeliest = self.guide.label_ids[self.belief.guesses(samples, groups)].tolist()
        others = [] if self.guide.has_model else islice(self.guide.taxonomy.labels, 2 * MAX_SUGGESTIONS)
        return list(dict.fromkeys([*likeliest, *others]))[:MAX_SUGGESTIONS]

    def _lane(self, level: int) -> int:
        """The evidence's last level is always the whole label."""
        last = len(self.guide.taxonomy.levels) - 1
        return last if level == self.basis.last_level else min(level, last)


def _spans(samples: SampleGrid, first: int, stop: int) -> Iterator[Span]:
    while first < stop:
        part = int(samples.parts[first])
        end = min(stop, samples.slices[part].stop)
        yield Span(part, int(samples.starts[first]), int(samples.ends[end - 1]))
        first = end


def _bounds(span: Span) -> tuple[int, int, int]:
    return span.part, span.start_us, span.end_us
