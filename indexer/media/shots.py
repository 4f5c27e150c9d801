"""Reads a stretch of video, exact to the frame, upright and with what is hidden blacked out.

Frames pass through Python one by one, so that whether each may be shown is decided from its own timestamp.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.filter import Graph
from PIL import Image

from annotations.segments import Span
from indexer.storage import files
from inference.errors import VideoError
from inference.video.frames import ROUNDING_US, FrameReader, Size, fitted, quarter_turns
from inference.video.probing import picture_stream

# The filters for each number of quarter turns.
_TURNS = [[], [("transpose", "cclock")], [("hflip", ""), ("vflip", "")], [("transpose", "clock")]]
_NO_PROTOCOLS = {"protocol_whitelist": "none"}

TimedFrame = tuple[av.VideoFrame, int, int]  # with the part times at which it comes and goes


@dataclass(frozen=True)
class Shot:
    """A stretch of one part. `file` is its playback file, whose first frame is at zero."""

    file: Path
    span: Span
    hidden: Sequence[Span]

    def shows(self, start_us: int, end_us: int) -> bool:
        return not any(span.start_us < end_us and start_us < span.end_us for span in self.hidden)


def still(shot: Shot, limit: Size) -> Image.Image | None:
    """The shot's first frame, shrunk to fit the limit. None if that frame is hidden."""
    with _opened(shot) as reader:
        frame, start_us, end_us = next(_frames(reader, shot.span))
        if not shot.shows(start_us, end_us):
            return None
        return Image.fromarray(reader.image_of(frame, _shrunk(reader.size_of(frame), limit)))


def first_frame(shot: Shot, limit: Size) -> tuple[av.VideoFrame, Size]:
    """With its size on a screen, shrunk to fit the limit."""
    with _opened(shot) as reader:
        frame, _, _ = next(_frames(reader, shot.span))
        return frame, _shrunk(reader.size_of(frame), limit)


def pictures(shot: Shot, size: Size) -> Iterator[tuple[av.VideoFrame, int]]:
    """Each frame as it may be shown, and for how long. The lengths add up to the shot's exactly."""
    black = av.VideoFrame.from_ndarray(np.zeros((size[1], size[0], 3), np.uint8)).reformat(format="yuv420p")
    at_us, fitter = shot.span.start_us, None
    with _opened(shot) as reader:
        for frame, start_us, end_us in _frames(reader, shot.span):
            fitter = fitter or _fitter(frame, fitted(reader.size_of(frame), size, multiple=2), size)
            until_us = shot.span.end_us if end_us > shot.span.end_us - ROUNDING_US else end_us
            yield _filtered(fitter, frame) if shot.shows(start_us, end_us) else black, until_us - at_us
            at_us = until_us


def _frames(reader: FrameReader, span: Span) -> Iterator[TimedFrame]:
    """The frames that are on screen during a span."""
    for shown in reader.play_from(span.start_us):
        end_us = shown.end_us or max(span.end_us, shown.start_us + 1)
        yield shown.frame, shown.start_us, end_us
        if end_us > span.end_us - ROUNDING_US:
            return


@contextmanager
def _opened(shot: Shot) -> Iterator[FrameReader]:
    """Only the index and the wanted frames are read. FFmpeg is given bytes, and never an address."""
    try:
        with (
            files.stream(shot.file) as content,
            av.open(content, "r", "mp4", container_options=_NO_PROTOCOLS, metadata_errors="ignore") as container,
        ):
            yield FrameReader(container, picture_stream(container, shot.file))
    except FileNotFoundError as error:
        raise VideoError(f"{shot.file.name} does not exist.") from error
    except av.FFmpegError as error:
        raise VideoError(f"{shot.file.name} is not a video that can be read ({error.strerror}).") from error


def _shrunk(size: Size, limit: Size) -> Size:
    """With even sides, which H.264 needs."""
    return fitted(size, (min(size[0], limit[0]), min(size[1], limit[1])), multiple=2)


def _fitter(frame: av.VideoFrame, size: Size, canvas: Size) -> Graph:
    """Turns frames like this one upright, scales them to a size, and centres them on a black canvas."""
    graph = Graph()
    filters = [
        *_TURNS[quarter_turns(frame)],
        ("scale", "{}:{}:out_range=tv".format(*size)),
        ("format", "yuv420p"),
        ("pad", "{}:{}:-1:-1".format(*canvas)),
        ("setsar", "1"),
        ("sidedata", "delete"),
    ]
    source = graph.add_buffer(width=frame.width, height=frame.height, format=frame.format, time_base=frame.time_base)
    graph.link_nodes(source, *(graph.add(*each) for each in filters), graph.add("buffersink")).configure()
    return graph


def _filtered(graph: Graph, frame: av.VideoFrame) -> av.VideoFrame:
    graph.vpush(frame)
    return graph.vpull()
