"""Hardware decoding, on each kind of stream that it is used for."""

from contextlib import nullcontext
from pathlib import Path

import av
import numpy as np

from inference.devices import best_device, nvdec
from inference.errors import InferenceError
from inference.recording import Floats
from inference.video.decoders import DecodingPlan, decode_plan
from inference.video.hardware import Hardware, decoding_on
from inference.video.probing import index_packets

HEIGHT, WIDTH, BLOCK = 180, 320, 20  # like 1080 lines, the height is no multiple of a codec's blocks
GROUPS, GROUP_LENGTH, STRETCH_LENGTH = 3, 12, 9
STREAMS = [  # encoder, pixel format, B-frames
    ("libx264", "yuvj420p", 0),
    ("libx264", "yuv420p", 2),
    ("libx265", "yuv420p", 0),
    ("libx265", "yuv420p10le", 2),
]


def decoding(folder: Path) -> Floats:
    """The pictures of the first part of each group of pictures. On a GPU, falling back to software is a failure."""
    pictures, on_gpu = [], best_device().type == "cuda"
    for number, kind in enumerate(STREAMS):
        video, hardware = _write(folder / f"{number}.mp4", *kind), Hardware(nvdec, sessions=1)
        index = index_packets(video)
        needed = np.arange(len(index.time_us)) % GROUP_LENGTH < STRETCH_LENGTH
        plan = DecodingPlan(np.sort(index.time_us[needed]), needed, needed, index.start_us)
        with decoding_on(hardware) if on_gpu else nullcontext():
            pictures += [picture.image for picture in decode_plan(video, plan, HEIGHT // 2)]
        if on_gpu and (hardware.last_failure or not hardware.has_decoded):
            raise InferenceError(hardware.last_failure or f"{kind} was not given to the GPU")
    return np.array(pictures, np.float32)


def _write(video: Path, encoder: str, pixel_format: str, b_frames: int) -> Path:
    """Coloured blocks that slide, so that no frame can pass for another."""
    blocks = np.random.default_rng(0).integers(256, size=(HEIGHT // BLOCK, WIDTH // BLOCK, 3), dtype=np.uint8)
    image = blocks.repeat(BLOCK, axis=0).repeat(BLOCK, axis=1)
    settings = f"keyint={GROUP_LENGTH}:scenecut=0:open-gop=0:bframes={b_frames}"
    options = {"preset": "ultrafast", "x264-params": settings, "x265-params": f"{settings}:log-level=none:pools=none"}
    with av.open(str(video), "w") as container:
        stream = container.add_stream(encoder, 25, options, width=WIDTH, height=HEIGHT, pix_fmt=pixel_format)
        assert isinstance(stream, av.VideoStream)
        for number in range(GROUPS * GROUP_LENGTH):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.roll(image, 6 * number, axis=1), "rgb24")))
        container.mux(stream.encode())
    return video
