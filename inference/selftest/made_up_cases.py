"""Short videos whose labels are plain to see: the phase tints the picture, and the tool is a bar across it."""

from pathlib import Path

import av
import numpy as np

from inference.recording import Labels

PATHS = [(phase, tool) for phase in ("Opening", "Closing") for tool in ("Hook", "Needle")]
SECONDS, FRAME_RATE, HEIGHT, WIDTH = 48, 2, 64, 96
TINTS = np.array([(170, 60, 60), (60, 90, 170)])


def write_case(video: Path, seed: int) -> Labels:
    """Returns the label of each second."""
    random = np.random.default_rng(seed)
    phases = (np.arange(SECONDS) >= random.integers(SECONDS // 3, 2 * SECONDS // 3)).astype(int)
    tools = np.repeat(np.arange(SECONDS) % 2, random.integers(3, 7, SECONDS))[:SECONDS]
    with av.open(str(video), "w") as container:
        stream = container.add_stream("libx264", FRAME_RATE, width=WIDTH, height=HEIGHT, pix_fmt="yuv420p")
        for phase, tool in np.repeat(np.column_stack([phases, tools]), FRAME_RATE, axis=0):
            image = (TINTS[phase] + random.integers(20, size=(HEIGHT, WIDTH, 3))).astype(np.uint8)
            image[HEIGHT // 4 : HEIGHT // 2] = (250, 250, 250) if tool else (40, 160, 40)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        container.mux(stream.encode())
    labels: Labels = 2 * phases + tools
    return labels
