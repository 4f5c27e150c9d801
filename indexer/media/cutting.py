"""Writes shots as one clip. Only pixels are carried over: no sound, metadata or file name."""

from collections.abc import Sequence
from pathlib import Path

import av
from av.container import OutputContainer
from av.stream import Stream

from indexer.media.canvas import Canvas
from indexer.media.encoding import MICROSECOND, encoding
from indexer.media.second_look import Findings, SecondLook
from indexer.media.shots import Cue, Shot, first_frame
from inference.errors import VideoError
from inference.progress import Progress, silent
from inference.video.frames import Size

MAX_SIZE = (1920, 1080)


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
    with encoding(target, canvas.size, like=firsts[0][0]) as encoder:
        output = encoder.output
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
        findings = []
        for shot in shots:
            look = SecondLook(shot) if screen else None
            for picture, length_us in canvas.pictures(shot, look):
                encoder.add(picture, length_us)
                progress(encoder.length_us / total_us, "Cutting")
            findings.append(look.findings if look else Findings())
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
