"""Reads a stretch of video, exact to the frame and upright.

Frames pass through Python one by one, so that what may be shown of each is decided from its own timestamp.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path

import av
from av.filter import Graph
from av.video.reformatter import ColorRange
from PIL import Image

from annotations.segments import Span
from indexer.storage import files
from inference.errors import VideoError
from inference.screening import text_detector
from inference.screening.covers import Box, Cover, boxes_during, paint, without
from inference.video.frames import ROUNDING_US, FrameReader, Size, fitted, quarter_turns
from inference.video.probing import FORMAT_WHITELIST, picture_stream

# The filters for each number of quarter turns.
_TURNS = [[], [("transpose", "cclock")], [("hflip", ""), ("vflip", "")], [("transpose", "clock")]]
_ONLY_ITS_BYTES = {"protocol_whitelist": "none", "format_whitelist": FORMAT_WHITELIST}

TimedFrame = tuple[av.VideoFrame, int, int]  # with the part times at which it comes and goes


@dataclass(frozen=True)
class Shot:
    """A stretch of one part. Without a file it is black."""

    file: Path | None
    span: Span
    hidden: Sequence[Span]
    covers: Sequence[Cover] = ()
    exempt: Sequence[Cover] = ()  # where text that is found while cutting stays
    watched: Sequence[Span] = ()  # where a person has seen that the scope is inside, whatever is found while cutting
    endoscopic: bool = True  # or else nothing is out of body
    findings: Path | None = None  # of screening the whole part for out of body, which make cutting quicker
    origin_us: int = 0  # the timestamp of the file's first frame
    interlaced: bool = False

    def shows(self, start_us: int, end_us: int) -> bool:
        return not during(self.hidden, start_us, end_us)

    def covered(self, start_us: int, end_us: int, found: Sequence[Cover]) -> list[Box]:
        """What to black out of a frame, given the text that has just been found."""
        found = [cover for cover in found if cover.overlaps(start_us, end_us)]
        return boxes_during([*self.covers, *without(found, self.exempt)], start_us, end_us)


@dataclass(frozen=True)
class Cue:
    """A chapter or a caption, in the time of the finished clip."""

    start_us: int
    end_us: int
    text: str


def during(spans: Sequence[Span], start_us: int, end_us: int) -> bool:
    return any(span.start_us < end_us and start_us < span.end_us for span in spans)


def still(shot: Shot, limit: Size, screen: bool = True) -> Image.Image | None:
    """The shot's first frame, shrunk to fit the limit and with its text covered. None if that frame is hidden."""
    with _opened(shot) as reader:
        frame, start_us, end_us = next(_frames(reader, shot.span.start_us, shot.span.end_us))
        if not shot.shows(start_us, end_us):
            return None
        image = reader.image_of(frame, _shrunk(reader.size_of(frame), limit))
    found = [Cover(box, start_us, end_us) for box in text_detector.all_lines(image)] if screen else []
    paint(image, shot.covered(start_us, end_us, found))
    return Image.fromarray(image)


def first_frame(shot: Shot, limit: Size | None) -> tuple[av.VideoFrame, Size]:
    """With its size on a screen, shrunk to fit the limit."""
    with _opened(shot) as reader:
        frame, _, _ = next(_frames(reader, shot.span.start_us, shot.span.end_us))
        size = reader.size_of(frame)
        return frame, _shrunk(size, limit or size)


def upright_frames(shot: Shot, limit: Size, reach_us: int = 0) -> Iterator[TimedFrame]:
    """All of one size that fits the limit, from a while before the shot to a while after. Nothing is blacked out."""
    size = None
    with _opened(shot) as reader:
        frames = _frames(reader, max(shot.span.start_us - reach_us, 0), shot.span.end_us + reach_us)
        # A recorder's input can change.
        for _, alike in groupby(frames, lambda timed: (timed[0].width, timed[0].height, timed[0].format.name)):
            (frame, _, _), run = _peek(alike)
            size = size or fitted(reader.size_of(frame), limit, multiple=2)
            upright = [("yadif", "")] * shot.interlaced + _TURNS[quarter_turns(frame)]
            scale = [("scale", "{}:{}:out_range=tv".format(*size)), ("format", "yuv420p")]
            # Scaling copies even a frame that it leaves as it is.
            fits = (frame.width, frame.height, frame.format.name) == (*size, "yuv420p")
            needed = upright + scale if upright or not fits or frame.color_range == ColorRange.JPEG else []
            yield from Filters(frame, *needed, ("setsar", "1"), ("sidedata", "delete")).each_of(run)


def lasting(span: Span, frames: Iterable[TimedFrame]) -> Iterator[tuple[TimedFrame, int]]:
    """Those that are on screen during a span, and for how long. The lengths add up to the span's exactly."""
    at_us = span.start_us
    for frame, start_us, end_us in frames:
        until_us = span.end_us if end_us > span.end_us - ROUNDING_US else end_us
        if at_us < span.end_us and until_us >= min(at_us + ROUNDING_US, span.end_us):
            yield (frame, start_us, end_us), until_us - at_us
            at_us = until_us


class Filters:
    """A chain of FFmpeg's filters, for frames like the one given."""

    def __init__(self, frame: av.VideoFrame, *filters: tuple[str, str]) -> None:
        self._graph = graph = Graph()
        source = graph.add_buffer(
            width=frame.width, height=frame.height, format=frame.format, time_base=frame.time_base
        )
        graph.link_nodes(source, *(graph.add(*each) for each in filters), graph.add("buffersink")).configure()

    def __call__(self, frame: av.VideoFrame) -> av.VideoFrame:
        self._graph.vpush(frame)
        return self._graph.vpull()

    def each_of(self, frames: Iterable[TimedFrame]) -> Iterator[TimedFrame]:
        """For filters that may answer a frame late, as deinterlacing does."""
        waiting = deque[tuple[int, int]]()
        for frame, start_us, end_us in frames:
            self._graph.vpush(frame)
            waiting.append((start_us, end_us))
            with suppress(av.BlockingIOError):
                yield self._graph.vpull(), *waiting.popleft()
        self._graph.vpush(None)
        yield from ((self._graph.vpull(), *times) for times in waiting)


def _peek(frames: Iterator[TimedFrame]) -> tuple[TimedFrame, Iterator[TimedFrame]]:
    first = next(frames)
    return first, chain([first], frames)


def _frames(reader: FrameReader, start_us: int, until_us: int) -> Iterator[TimedFrame]:
    """The frames that are on screen between two times."""
    for shown in reader.play_from(start_us):
        end_us = shown.end_us or max(until_us, shown.start_us + 1)
        yield shown.frame, shown.start_us, end_us
        if end_us > until_us - ROUNDING_US:
            return


@contextmanager
def _opened(shot: Shot) -> Iterator[FrameReader]:
    """Only the index and the wanted frames are read. FFmpeg is given bytes, and never an address."""
    assert shot.file
    try:
        with (
            files.stream(shot.file) as content,
            av.open(content, "r", container_options=_ONLY_ITS_BYTES, metadata_errors="ignore") as container,
        ):
            yield FrameReader(container, picture_stream(container, shot.file), shot.origin_us)
    except FileNotFoundError as error:
        raise VideoError(f"{shot.file.name} does not exist.") from error
    except av.FFmpegError as error:
        raise VideoError(f"{shot.file.name} is not a video that can be read ({error.strerror}).") from error


def _shrunk(size: Size, limit: Size) -> Size:
    """With even sides, which H.264 needs."""
    return fitted(size, (min(size[0], limit[0]), min(size[1], limit[1])), multiple=2)
