"""The one thing about an H.264 packet that FFmpeg does not tell."""

from collections.abc import Iterator

import av
from av.video.stream import VideoStream

_SLICE, _IDR_SLICE = 1, 5
_START_CODE = b"\0\0\1"


def is_open_keyframe(keyframe: "av.Packet[VideoStream]", stream: VideoStream) -> bool:
    """Whether frames after it may build on frames before it, as with open groups of pictures or gradual refresh.

    Containers flag such a frame as they do a true fresh start (an IDR picture).
    """
    decoder = stream.codec_context
    if not decoder or decoder.name != "h264":
        return False
    kinds = (header & 0x1F for header in _unit_headers(memoryview(keyframe), decoder.extradata or b""))
    return next((kind for kind in kinds if kind in (_SLICE, _IDR_SLICE)), None) != _IDR_SLICE


def _unit_headers(packet: memoryview, settings: bytes) -> Iterator[int]:
    """The first byte of each NAL unit. MP4 and Matroska put a length before each, and others a start code."""
    if len(settings) < 5 or settings[0] != 1:
        yield from (unit[0] for unit in bytes(packet).split(_START_CODE)[1:] if unit)
        return
    at, length_bytes = 0, (settings[4] & 3) + 1
    while at + length_bytes < len(packet):
        yield packet[at + length_bytes]
        at += length_bytes + int.from_bytes(packet[at : at + length_bytes])
