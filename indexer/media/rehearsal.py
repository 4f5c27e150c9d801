"""Trying this machine's FFmpeg on a tiny video, so that its faults show before a real one needs it."""

from pathlib import Path

import av
import numpy as np

from annotations.errors import Refusal
from indexer.media import ffmpeg
from indexer.storage import drafts
from inference.video.probing import index_packets, probe

FRAMES = 5
_ADVICE = "Install FFmpeg 5.1 or newer, built with libx264."


def rehearse_conversion() -> None:
    """Refuses unless a remuxed copy and a proxy can both be made, and have every frame."""
    with drafts.folder() as folder:
        source, copy = folder / "trial.mkv", folder / "copy.mp4"
        _write_trial(source)
        for convert in (ffmpeg.remux, ffmpeg.transcode):
            try:
                convert(source, copy, probe(source), lambda _: None)
            except Refusal as failure:
                raise Refusal(f"{failure} {_ADVICE}") from failure
            if (kept := index_packets(copy).is_shown.sum()) != FRAMES:
                raise Refusal(f"FFmpeg made {kept} frames out of {FRAMES}. {_ADVICE}")


def _write_trial(file: Path) -> None:
    with av.open(file, "w") as container:
        stream = container.add_stream("libx264", 25)
        stream.width = stream.height = 64
        for _ in range(FRAMES):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((64, 64, 3), np.uint8))))
        container.mux(stream.encode(None))
