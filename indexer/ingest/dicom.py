"""Reads video out of DICOM files. Only the pictures are kept: no tags, no sound, and no metadata of the video's."""

import hashlib
import io
import re
import struct
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from fractions import Fraction
from itertools import accumulate, chain
from pathlib import Path
from typing import IO, Any

import av
from av.video.stream import VideoStream

from annotations.errors import Refusal
from indexer.storage.space import require_space
from inference.progress import Progress
from inference.video.probing import frames_in, packets_of, picture_stream

SUFFIXES = (".dcm", ".dicom")
INDEX = "dicomdir"
NOT_VIDEO = "only H.264, HEVC and MPEG-2 video is read from DICOM, and not still pictures or reports."
# The standard wants these in a container, which would store their times, but some systems write them bare.
_BARE_STREAMS = ("h264", "hevc")
_FORMATS = ",".join(("mov", "mpegts", "mpeg", "mpegvideo", *_BARE_STREAMS))
_MOMENTS = ("Acquisition", "Content", "Series", "Study")  # the most exact first
_TAGS = (
    *("StudyInstanceUID", "SOPInstanceUID", "SeriesNumber", "InstanceNumber", "FrameTime", "CineRate"),
    *("AcquisitionDateTime", *(f"{moment}{half}" for moment in _MOMENTS for half in ("Date", "Time"))),
)
_PIXEL_DATA, _END_OF_PIXELS = b"\xe0\x7f\x10\x00", b"\xfe\xff\xdd\xe0"
_ITEM_BYTES = 8  # a tag and a length
_SAME_BYTES = {"fflags": "+bitexact"}

Packets = Iterator["av.Packet[VideoStream]"]


class NotVideo(Refusal):
    """A sound DICOM file of another kind, such as a still picture or a report."""


@dataclass(frozen=True)
class Clip:
    """The video in one DICOM file. Nothing here leads back to a tag."""

    path: Path
    study: str  # the same for the files of one study
    name: str  # for its part; those of a study sort by time
    frame_rate: Fraction
    fragments: list[tuple[int, int]]  # where each piece of the video starts in the file, and its length


def has_signature(stream: IO[bytes]) -> bool:
    return stream.read(132)[128:] == b"DICM"


def read(path: Path) -> Clip:
    """Reads the header and skips through the pixels, so it takes no longer for a large file."""
    # pydicom takes a quarter of a second to import, which the web server and most commands need not pay.
    from pydicom import encaps, filereader, uid

    if path.name.lower() == INDEX:
        raise NotVideo
    with path.open("rb") as stream, _readable(path):
        header = filereader.dcmread(stream, stop_before_pixels=True, force=True, specific_tags=list(_TAGS))
        if header.file_meta.TransferSyntaxUID not in uid.MPEGTransferSyntaxes:
            raise NotVideo
        # As bytes, because pydicom logs any value that it finds fault with as it converts it.
        tags = {name: _text(header.get_item(name)) for name in _TAGS}
        if not stream.read(12).startswith(_PIXEL_DATA):
            raise EOFError
        encaps.parse_basic_offsets(stream)
        fragments = []
        for offset in encaps.parse_fragments(stream)[1]:
            stream.seek(offset + 4)
            fragments.append((offset + _ITEM_BYTES, struct.unpack("<L", stream.read(4))[0]))
        stream.seek(sum(fragments[-1]))
        if stream.read(4) != _END_OF_PIXELS:
            raise EOFError
    if not tags["StudyInstanceUID"]:
        raise Refusal(f"{path.name} does not say which DICOM study it belongs to.")
    return Clip(path, _digest("study", tags["StudyInstanceUID"]), _part_name(tags), _frame_rate(tags), fragments)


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


@contextmanager
def _readable(path: Path) -> Iterator[None]:
    """pydicom fails in many ways on a damaged file, and its messages may quote a tag."""
    try:
        yield
    except Exception as error:
        if isinstance(error, Refusal) or getattr(error, "errno", None):
            raise
        raise Refusal(f"{path.name} is not a whole DICOM file. It may be damaged, or cut off while copied.") from None


def _text(element: Any) -> str:
    return (getattr(element, "value", None) or b"").decode("latin-1").strip("\0 ")


def _digest(purpose: str, identifier: str) -> str:
    return hashlib.sha256(f"{purpose} {identifier}".encode()).hexdigest()


def _part_name(tags: dict[str, str]) -> str:
    """Its time is shifted by up to 136 years, alike throughout the study, which keeps the order and hides the date."""
    shifted = _seconds(tags) + int(_digest("shift", tags["StudyInstanceUID"])[:8], 16)
    series, instance = (re.sub(r"\D", "", tags[name])[:12] or 0 for name in ("SeriesNumber", "InstanceNumber"))
    return f"dicom-{shifted}-{series}-{instance}-{_digest('clip', tags['SOPInstanceUID'])[:6]}"


def _seconds(tags: dict[str, str]) -> int:
    """When the clip began. Old equipment puts dots in dates and colons in times, and any may leave out the seconds."""
    pairs = [(tags["AcquisitionDateTime"][:8], tags["AcquisitionDateTime"][8:])]
    pairs += [(tags[f"{each}Date"] or tags["StudyDate"] or "19700101", tags[f"{each}Time"]) for each in _MOMENTS]
    for date, time in pairs:
        if clock := re.match(r"\d{2,6}", time.replace(":", "")):
            with suppress(ValueError):
                moment = datetime.strptime(re.sub(r"\D", "", date) + clock[0].ljust(6, "0"), "%Y%m%d%H%M%S")
                return max(0, int(moment.replace(tzinfo=UTC).timestamp()))
    return 0


def _frame_rate(tags: dict[str, str]) -> Fraction:
    """Only a bare stream needs it. Without either tag it is 25, as FFmpeg assumes."""
    for name in ("FrameTime", "CineRate"):
        with suppress(ValueError, ZeroDivisionError):
            value = float(tags[name].replace(",", "."))
            if 1 <= (rate := 1000 / value if name == "FrameTime" else value) <= 1000:
                return Fraction(rate).limit_denominator(1001)
    return Fraction(25)
