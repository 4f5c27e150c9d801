"""Videos for tests, made with real encoders."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np

BITS = 10
HEIGHT, WIDTH = 64, 16 * BITS


def numbered_frame(number: int) -> np.ndarray:
    """A frame that shows its number in binary, as stripes that survive compression."""
    stripes = np.array([220 if number >> bit & 1 else 40 for bit in range(BITS)], dtype=np.uint8)
    return np.broadcast_to(stripes.repeat(WIDTH // BITS)[None, :, None], (HEIGHT, WIDTH, 3)).copy()


def number_on(image: np.ndarray) -> int:
    stripes = image[..., 0].mean(axis=0).reshape(BITS, -1).mean(axis=1)
    return sum(1 << bit for bit in range(BITS) if stripes[bit] > 128)


def write_numbered(path: Path, frames: int, *, rate=25, ticks=None, codec="libx264", options=None) -> Path:
    """`ticks` gives each frame's timestamp in units of 1 / rate, where they are not simply 0, 1, 2..."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=rate, options=options or {})
        stream.height, stream.width = HEIGHT, WIDTH
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        for number in range(frames):
            frame = av.VideoFrame.from_ndarray(numbered_frame(number), format="rgb24")
            frame.pts, frame.time_base = (ticks[number] if ticks else number), 1 / Fraction(rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def rotate(source: Path, degrees: int, target: Path) -> Path:
    """A copy that asks to be shown turned anticlockwise. FFmpeg's option for this differs between versions."""
    with av.open(source) as original, av.open(target, "w") as copy:
        stream = copy.add_stream_from_template(original.streams.video[0])
        stream.set_display_rotation(degrees)
        for packet in original.demux(video=0):
            if packet.size:
                packet.stream = stream
                copy.mux(packet)
    return target
