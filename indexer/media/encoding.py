"""Writes frames as an H.264 MP4, each for as long as it is told. Only pixels are carried over."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
from av.container import OutputContainer
from av.video.frame import PictureType

from annotations.segments import SECOND
from inference.video.frames import Size

MICROSECOND = Fraction(1, SECOND)
# With two tools back on, the fastest preset is close to "veryfast" in size and quality. A fixed quantiser spares a
# first look at each frame. There are no B-frames, so uneven frame times keep their length. a53cc would copy a
# recorder's closed captions.
_X264 = {"preset": "ultrafast", "qp": "23", "x264-params": "cabac=1:deblock=0,0", "a53cc": "0"}
_MP4 = {"movflags": "+faststart", "fflags": "+bitexact", "video_track_timescale": "90000"}


class Encoder:
    def __init__(self, output: OutputContainer, size: Size, like: av.VideoFrame, options: dict[str, str]) -> None:
        self.output, self.length_us = output, 0
        self._lengths: dict[int | None, int] = {}
        self._stream = stream = output.add_stream("libx264", options=_X264 | options)
        stream.width, stream.height = size
        stream.pix_fmt, stream.codec_context.time_base = "yuv420p", MICROSECOND
        stream.thread_type = "FRAME"  # so that it encodes while the next frames are read
        for name in ("colorspace", "color_primaries", "color_trc"):
            setattr(stream.codec_context, name, getattr(like, name))

    def add(self, frame: av.VideoFrame, length_us: int) -> None:
        frame.pts, frame.time_base, frame.pict_type = self.length_us, MICROSECOND, PictureType.NONE
        self._lengths[self.length_us] = length_us
        self.length_us += length_us
        self._encode(frame)

    def finish(self) -> None:
        self._encode(None)

    def _encode(self, frame: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(frame):
            packet.duration = self._lengths.pop(packet.pts)
            self.output.mux(packet)


@contextmanager
def encoding(target: Path, size: Size, like: av.VideoFrame, **options: str) -> Iterator[Encoder]:
    """For frames of this size, whose colours are meant as those of `like` are. The options are x264's."""
    with av.open(str(target), "w", "mp4", container_options=_MP4) as output:
        encoder = Encoder(output, size, like, options)
        yield encoder
        encoder.finish()
