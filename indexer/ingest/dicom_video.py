"""Copies the video out of a DICOM file. Only the pictures are kept: no sound, and no metadata of the video's."""

import io
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate, chain
from pathlib import Path
from typing import IO

import av
from av.video.stream import VideoStream

from annotations.errors import Refusal
from indexer.ingest.dicom import Clip
from indexer.storage.space import require_space
from inference.progress import Progress
from inference.video.probing import frames_in, packets_of, picture_stream

# The standard wants these in a container, which would store their times, but some systems write them bare.
_BARE_STREAMS = ("h264", "hevc")
_FORMATS = ",".join(("mov", "mpegts", "mpeg", "mpegvideo", *_BARE_STREAMS))
_SAME_BYTES = {"fflags": "+bitexact"}

Packets = Iterator["av.Packet[VideoStream]"]


def extract(clip: Clip, folder: Path, progress: Progress) -> Path:
    """Writes the same frames into a plain video file, a packet at a time. One clip always gives the same bytes."""
    require_space(sum(length for _, length in clip.fragments), clip.path.name)
    target = folder / f"{clip.name}.mp4"
    with (
        _opened(clip, progress) as (picture, packets),
        av.open(str(target), "w", container_options=_SAME_BYTES) as output,
    ):
        copy = output.add_stream_from_template(picture, opaque=True)
        if picture.container.format.name in _BARE_STREAMS:
            copy.time_base = 1 / clip.frame_rate
            packets = _timed(packets, clip, _places(clip, progress) if picture.codec_context.has_b_frames else {})
        for packet in packets:
            packet.stream = copy
            output.mux(packet)
    if not target.exists():
        raise Refusal(f"The DICOM file {clip.path.name} holds no frames.")
    return target


@contextmanager
def _opened(clip: Clip, progress: Progress) -> Iterator[tuple[VideoStream, Packets]]:
    options = {"format_whitelist": _FORMATS, "protocol_whitelist": "none", "fflags": "+genpts"}

    def reporting(packets: Packets) -> Packets:
        for packet in packets:
            progress(0, "Reading DICOM video")
            yield packet

    try:
        with (
            clip.path.open("rb") as file,
            av.open(_Joined(file, clip.fragments), "r", container_options=options, metadata_errors="ignore") as source,
        ):
            picture = picture_stream(source, clip.path)
            yield picture, reporting(packets_of(source, picture))
    except (av.FFmpegError, ValueError) as error:
        if isinstance(error, OSError):
            raise
        raise Refusal(f"The video in the DICOM file {clip.path.name} cannot be read.") from error


def _places(clip: Clip, progress: Progress) -> dict[int, int]:
    """When each packet of a bare stream is shown, counted in frames. Only decoding them all tells that."""
    order: list[int] = []
    with _opened(clip, progress) as (picture, packets):
        picture.thread_type = "AUTO"
        for packet in chain(_timed(packets, clip, {}), [None]):
            order += [frame.pts for frame in frames_in(packet, picture) if frame.pts is not None]
    return dict(zip(order, sorted(order), strict=True))


def _timed(packets: Packets, clip: Clip, places: dict[int, int]) -> Packets:
    delay = max((number - place for number, place in places.items()), default=0)
    for number, packet in enumerate(packets):
        packet.time_base, packet.duration = 1 / clip.frame_rate, 1
        packet.pts, packet.dts = places.get(number, number), number - delay
        yield packet


class _Joined(io.RawIOBase):
    """The fragments as one file. pydicom's own way to join them holds a fragment, of up to 4 GB, in memory."""

    def __init__(self, file: IO[bytes], fragments: list[tuple[int, int]]) -> None:
        self._file, self._fragments, self._position = file, fragments, 0
        self._ends = list(accumulate(length for _, length in fragments))

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, (0, self._position, self._ends[-1])[whence] + offset)
        return self._position

    def read(self, size: int = -1) -> bytes:
        if (index := bisect_right(self._ends, self._position)) == len(self._ends):
            return b""
        left = self._ends[index] - self._position
        self._file.seek(sum(self._fragments[index]) - left)
        piece = self._file.read(min(size, left))
        self._position += len(piece)
        return piece
