"""Reads the header of a DICOM file: which study it belongs to, when it began, and where its video lies."""

import hashlib
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path
from typing import IO, Any

from annotations.errors import Refusal

SUFFIXES = (".dcm", ".dicom")
INDEX = "dicomdir"
NOT_VIDEO = "only H.264, HEVC and MPEG-2 video is read from DICOM, and not still pictures or reports."
_MOMENTS = ("Acquisition", "Content", "Series", "Study")  # the most exact first
_TAGS = (
    *("StudyInstanceUID", "SOPInstanceUID", "SeriesNumber", "InstanceNumber", "FrameTime", "CineRate"),
    *("AcquisitionDateTime", *(f"{moment}{half}" for moment in _MOMENTS for half in ("Date", "Time"))),
)
_PIXEL_DATA, _END_OF_PIXELS = b"\xe0\x7f\x10\x00", b"\xfe\xff\xdd\xe0"
_ITEM_BYTES = 8  # a tag and a length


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
