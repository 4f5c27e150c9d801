"""Screening a shot again as it is cut, for what came and went between the samples of the whole video."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from annotations.segments import SECOND, Span, subtract, union
from indexer.media.shots import Shot, TimedFrame, during
from inference.screening import findings, text
from inference.screening.covers import Cover, boxes_during, without
from inference.screening.glimpses import GlimpseWatch
from inference.video.frames import fitted

# Steady text is noticed once two looks have it, so this serves for what lasts a quarter of a second.
LOOK_US = SECOND // 8
# Text that is only in a shot's first or last frame has its second look outside the shot.
REACH_US = 2 * LOOK_US
GLIMPSE_MARGIN_US = SECOND // 2  # at most the margin of text, for which frames are held back
SPARE = 0.01  # of the picture: the room that a cover has around its letters, at least


@dataclass(frozen=True)
class Findings:
    """What was blacked out beyond what the shot asked for, in part time."""

    covers: list[Cover] = field(default_factory=list)
    out_of_body: list[Span] = field(default_factory=list)


class SecondLook:
    def __init__(self, shot: Shot) -> None:
        self._shot = shot
        self._text = text.TextFinder()
        self._reformatter = VideoReformatter()
        self._watch = _glimpse_watch(shot) if shot.endoscopic else None
        self._glimpses: list[Span] = []

    def after(self, frames: Iterator[TimedFrame]) -> Iterator[TimedFrame]:
        """The same frames, each held back until nothing that comes later can change what is blacked out of it."""
        held, due_us = deque[TimedFrame](), 0
        for frame, start_us, end_us in frames:
            if end_us > due_us:
                self._look_for_text(frame, start_us, end_us)
                due_us = max(start_us + LOOK_US, end_us)
            self._look_for_glimpse(frame, start_us, end_us)
            held.append((frame, start_us, end_us))
            while held[0][2] <= self._text.settled_us:
                yield held.popleft()
        yield from held

    def hides(self, start_us: int, end_us: int) -> bool:
        return during(self._glimpses, start_us, end_us)

    @property
    def covers(self) -> list[Cover]:
        return self._text.covers

    @property
    def findings(self) -> Findings:
        shot, span = self._shot, self._shot.span
        covers = [
            replace(cover, start_us=max(cover.start_us, span.start_us), end_us=min(cover.end_us, span.end_us))
            for cover in self.covers
            if cover.overlaps(span.start_us, span.end_us)
        ]
        news = [cover for cover in without(covers, shot.exempt) if without([_letters(cover)], shot.covers)]
        return Findings(news, subtract([span], subtract([span], self._glimpses)))

    def _look_for_text(self, frame: av.VideoFrame, start_us: int, end_us: int) -> None:
        size = frame.width, frame.height
        size = fitted(size, (min(size[0], text.MAX_SIDE), min(size[1], text.MAX_SIDE)))
        image = self._reformatter.reformat(frame, *size, "rgb24", interpolation="AREA", threads=1).to_ndarray()
        self._text.look(np.asarray(image, np.uint8), start_us, boxes_during(self._shot.covers, start_us, end_us))

    def _look_for_glimpse(self, frame: av.VideoFrame, start_us: int, end_us: int) -> None:
        shot = self._shot
        if not (self._watch and during([shot.span], start_us, end_us) and shot.shows(start_us, end_us)):
            return
        if not during(shot.watched, start_us, end_us) and self._watch.is_outside(frame, start_us):
            glimpse = Span(shot.span.part, max(start_us - GLIMPSE_MARGIN_US, 0), end_us + GLIMPSE_MARGIN_US)
            self._glimpses = union([*self._glimpses, *subtract([glimpse], shot.watched)])


def _letters(cover: Cover) -> Cover:
    """Each look draws a line's box a little differently. That is no news, which would withdraw all earlier cuts."""
    return replace(cover, box=cover.box.grown(-SPARE, -SPARE))


def _glimpse_watch(shot: Shot) -> GlimpseWatch:
    return GlimpseWatch(findings.Findings.load(shot.findings) if shot.findings else None)
