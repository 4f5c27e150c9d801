"""Writes shots as one clip. Only pixels are carried over: no sound, metadata or file name."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

import av
from av.container import OutputContainer
from av.stream import Stream
from av.video.frame import PictureType

from annotations.segments import SECOND
from indexer.media.canvas import Canvas
from indexer.media.second_look import Findings, SecondLook
from indexer.media.shots import Cue, Shot, first_frame
from inference.errors import VideoError
from inference.progress import Progress, silent
from inference.video.frames import Size

MAX_SIZE = (1920, 1080)
MICROSECOND = Fraction(1, SECOND)
# With these two tools back on, the fastest preset is close to "veryfast" in size and quality, in a third of its time.
# It has no B-frames, so uneven frame times keep their length. a53cc would copy a recorder's closed captions.
_ENCODING = {"preset": "ultrafast", "crf": "22", "x264-params": "cabac=1:deblock=0,0", "a53cc": "0"}


def cut(
    shots: Sequence[Shot],
    target: Path,
    *,
    chapters: Sequence[Cue] = (),
    captions: Sequence[Cue] = (),
    limit: Size | None = MAX_SIZE,
    screen: bool = True,
    progress: Progress = silent,
) -> list[Findings]:
    """Writes the shots one after another as an H.264 MP4 that has room for the largest, within the limit.

    Hidden frames are black, and so is text. Returns what screening each shot again has found, and has blacked out too.
    """
    firsts = [first_frame(shot, limit) for shot in {shot.file: shot for shot in shots if shot.file}.values()]
    if not firsts:
        raise VideoError("There is no video to cut.")
    canvas = Canvas((max(width for _, (width, _) in firsts), max(height for _, (_, height) in firsts)))
    total_us = sum(shot.span.duration_us for shot in shots)
    options = {"movflags": "+faststart", "fflags": "+bitexact", "video_track_timescale": "90000"}
    with av.open(str(target), "w", "mp4", container_options=options) as output:
        stream = output.add_stream("libx264", options=_ENCODING)
        stream.width, stream.height = canvas.size
        stream.pix_fmt, stream.codec_context.time_base = "yuv420p", MICROSECOND
        stream.thread_type = "FRAME"  # so that it encodes while the next frames are screened
        for name in ("colorspace", "color_primaries", "color_trc"):
            setattr(stream.codec_context, name, getattr(firsts[0][0], name))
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

        at_us, findings = 0, []
        for shot in shots:
            look = SecondLook(shot) if screen else None
            for picture, length_us in canvas.pictures(shot, look):
                picture.pts, picture.time_base, picture.pict_type = at_us, MICROSECOND, PictureType.NONE
                lengths[at_us] = length_us
                encode(picture)
                at_us += length_us
                progress(at_us / total_us, "Cutting")
            findings.append(look.findings if look else Findings())
        encode(None)
    return findings


def _write_captions(output: OutputContainer, stream: Stream, captions: Sequence[Cue]) -> None:
    """A timed-text sample is a length and then plain UTF-8, so no text can be taken for markup."""
    for cue in captions:
        text = cue.text.encode()
        packet: av.Packet[Stream] = av.Packet(len(text).to_bytes(2) + text)
        packet.stream, packet.time_base = stream, MICROSECOND
        packet.pts = packet.dts = cue.start_us
        packet.duration = cue.end_us - cue.start_us
        output.mux(packet)
