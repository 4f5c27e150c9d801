"""Other ways to pre-label, written from their descriptions, at Scopeline's precision.

Random weights take as long as trained ones.
"""

import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

import timm
import torch

from inference.classifiers.paper.network import WindowNetwork
from inference.classifiers.paper.settings import PaperSettings
from inference.devices import best_device, half_precision, keep_freed_memory

COMPETENT_SIDE, COMPETENT_BATCH = 224, 16
COMPETENT_FRAME_BYTES = COMPETENT_SIDE**2 * 3
PAPER_HEIGHT, PAPER_WIDTH = 90, 160
PAPER_TIMED_SECONDS = 12
FFMPEG = ["ffmpeg", "-v", "error", "-nostdin"]
TO_PIPE = ["-an", "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]


def floor(videos: Sequence[Path]) -> None:
    """Decodes every frame, and does nothing else."""
    for video in videos:
        subprocess.run([*FFMPEG, "-i", video, "-an", "-f", "null", "-"], check=True)


class Competent:
    """FFmpeg's `fps=1` piped into ConvNeXt-T, batched, each frame once."""

    def __init__(self) -> None:
        self._device = best_device()
        self._network = timm.create_model("convnext_tiny", num_classes=0).eval()
        self._network.to(self._device).to(memory_format=torch.channels_last)
        keep_freed_memory()
        self._encode(bytes(COMPETENT_BATCH * COMPETENT_FRAME_BYTES))  # to warm up

    def __call__(self, videos: Sequence[Path]) -> None:
        for video in videos:
            command = [*FFMPEG, "-i", str(video), "-vf", f"fps=1,scale={COMPETENT_SIDE}:{COMPETENT_SIDE}", *TO_PIPE]
            with subprocess.Popen(command, stdout=subprocess.PIPE) as ffmpeg:
                assert ffmpeg.stdout
                while pixels := ffmpeg.stdout.read(COMPETENT_BATCH * COMPETENT_FRAME_BYTES):
                    self._encode(pixels)

    @torch.inference_mode()
    def _encode(self, pixels: bytes) -> None:
        batch = torch.frombuffer(bytearray(pixels), dtype=torch.uint8).view(-1, COMPETENT_SIDE, COMPETENT_SIDE, 3)
        with half_precision(self._device):
            self._network(batch.to(self._device).permute(0, 3, 1, 2) / 255).cpu()


def paper_pace(video: Path) -> float:
    """The seconds that a second of video takes: a process for its frame, then a window through the whole network."""
    device, settings = best_device(), PaperSettings()
    encoder = timm.create_model("convnext_small", num_classes=0).eval().to(device)
    classifier = WindowNetwork(768, torch.arange(7)[None], settings).eval().to(device)
    window = torch.zeros(settings.window, 3, PAPER_HEIGHT, PAPER_WIDTH)
    ends = []
    with torch.inference_mode(), half_precision(device):
        for second in range(PAPER_TIMED_SECONDS + 1):  # the first warms up
            one_frame = ["-ss", str(second), "-i", str(video), "-frames:v", "1", "-s", f"{PAPER_WIDTH}x{PAPER_HEIGHT}"]
            pixels = subprocess.run([*FFMPEG, *one_frame, *TO_PIPE], check=True, capture_output=True).stdout
            frame = torch.frombuffer(bytearray(pixels), dtype=torch.uint8).view(1, PAPER_HEIGHT, PAPER_WIDTH, 3)
            window = torch.cat([window[1:], frame.permute(0, 3, 1, 2) / 255])
            classifier(encoder(window.to(device))[None])[0].cpu()
            ends.append(time.perf_counter())
    return (ends[-1] - ends[0]) / PAPER_TIMED_SECONDS
