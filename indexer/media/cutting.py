"""Writes shots as one clip. Only pixels are carried over: no sound, metadata or file name."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
from av.container import OutputContainer
from av.stream import Stream
from av.video.frame import PictureType

from annotations.segments import SECOND
from indexer.media.shots import Shot, first_frame, pictures
from inference.progress import Progress, silent

MAX_SIZE = (1920, 1080)
MICROSECOND = Fraction(1, SECOND)


@dataclass(frozen=True)
class Cue:
    """A chapter or a caption, in the time of the finished clip."""

    start_us: int
    end_us: int
    text: str


def cut(
    shots: Sequence[Shot],
    target: Path,
    *,
    chapters: Sequence[Cue] = (),
    captions: Sequence[Cue] = (),
    progress: Progress = silent,
) -> None:
    """Writes the shots one after another as an H.264 MP4 that has room for the largest. Hidden frames are black."""
    first, _ = first_frame(shots[0], MAX_SIZE)
    sizes = [first_frame(shot, MAX_SIZE)[1] for shot in {shot.file: shot for shot in shots}.values()]
    size = max(width for width, _ in sizes), max(height for _, height in sizes)
    total_us = sum(shot.span.duration_us for shot in shots)
    options = {"movflags": "+faststart", "fflags": "+bitexact", "video_track_timescale": "90000"}
    with av.open(str(target), "w", "mp4", container_options=options) as output:
        # a53cc would copy a recorder's closed captions. Without B-frames, uneven frame times keep their length.
        stream = output.add_stream("libx264", options={"preset": "veryfast", "crf": "20", "a53cc": "0", "bf": "0"})
        stream.width, stream.height = size
        stream.pix_fmt, stream.codec_context.time_base = "yuv420p", MICROSECOND
        for name in ("colorspace", "color_primaries", "color_trc"):
            setattr(stream.codec_context, name, getattr(first, name))
        output.set_chapters(
            [
                {
                    "id": number,
                    "start": cue.start_us,
                    "end": cue.end_us,
                    "time_base": MICROSECOND,
                    "metadata": {"title": cue.text},
                }
                for number, cue in enumerate(chapters)
            ]
        )
        if captions:
            _write_captions(output, output.add_mux_stream("mov_text"), captions)
        lengths: dict[int | None, int] = {}

        def encode(frame: av.VideoFrame | None) -> None:
            for packet in stream.encode(frame):
                packet.duration = lengths.pop(packet.pts)
                output.mux(packet)

        at_us = 0
        for shot in shots:
            for picture, length_us in pictures(shot, size):
                picture.pts, picture.time_base, picture.pict_type = at_us, MICROSECOND, PictureType.NONE
                lengths[at_us] = length_us
                encode(picture)
                at_us += length_us
                progress(at_us / total_us, "Cutting")
        encode(None)


def _write_captions(output: OutputContainer, stream: Stream, captions: Sequence[Cue]) -> None:
    """A timed-text sample is a length and then plain UTF-8, so no text can be taken for markup."""
    for cue in captions:
        text = cue.text.encode()
        packet: av.Packet[Stream] = av.Packet(len(text).to_bytes(2) + text)
        packet.stream, packet.time_base = stream, MICROSECOND
        packet.pts = packet.dts = cue.start_us
        packet.duration = cue.end_us - cue.start_us
        output.mux(packet)
