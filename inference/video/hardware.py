"""Whether this process may decode on a GPU. It never does until it is told that the GPU has passed its check."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import av
from av.codec.hwaccel import HWAccel
from av.video.stream import VideoStream

# The kinds of stream that the self-test compares with software decoding.
PIXEL_FORMATS = {"h264": ("yuv420p", "yuvj420p"), "hevc": ("yuv420p", "yuvj420p", "yuv420p10le")}


@dataclass
class Hardware:
    accelerator: Callable[[], HWAccel]  # is called by the thread that will decode
    sessions: int = 4  # for each video
    has_decoded: bool = False
    last_failure: str = ""


_chosen: list[Hardware] = []  # for the whole process, like the device


@contextmanager
def decoding_on(hardware: Hardware) -> Iterator[None]:
    _chosen.append(hardware)
    try:
        yield
    finally:
        _chosen.pop()


def hardware_for(stream: VideoStream, frame: av.VideoFrame) -> Hardware | None:
    suits = frame.format.name in PIXEL_FORMATS.get(stream.codec_context.name, ()) and not frame.interlaced_frame
    return _chosen[-1] if _chosen and suits else None
