"""Other ways to pre-label, written from their descriptions. Random weights take as long as trained ones.

`python -m benchmarks.contenders NAME VIDEO...` runs one as a program, so that it starts up as ours must.
"""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

COMPETENT_SIDE, COMPETENT_BATCH = 224, 16
PAPER_HEIGHT, PAPER_WIDTH = 90, 160
PAPER_TIMED_SECONDS = 12
FFMPEG = ["ffmpeg", "-v", "error", "-nostdin"]
TO_PIPE = ["-an", "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]


def floor(videos: Sequence[Path]) -> None:
    """Decodes every frame, and does nothing else."""
    for video in videos:
        subprocess.run([*FFMPEG, "-i", video, "-an", "-f", "null", "-"], check=True)


def competent(videos: Sequence[Path], *, in_16_bits: bool = False) -> None:
    """FFmpeg's `fps=1` piped into ConvNeXt-T, batched, each frame once."""
    import timm
    import torch

    device = "cuda" if torch.cuda.is_available() else "cpu"
    network = timm.create_model("convnext_tiny", num_classes=0).eval().to(device).to(memory_format=torch.channels_last)
    side = COMPETENT_SIDE
    for video in videos:
        command = [*FFMPEG, "-i", str(video), "-vf", f"fps=1,scale={side}:{side}", *TO_PIPE]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as ffmpeg:
            assert ffmpeg.stdout
            while pixels := ffmpeg.stdout.read(COMPETENT_BATCH * side * side * 3):
                batch = torch.frombuffer(bytearray(pixels), dtype=torch.uint8).view(-1, side, side, 3).to(device)
                with torch.inference_mode(), torch.autocast(device, torch.bfloat16, in_16_bits or device == "cuda"):
                    network(batch.permute(0, 3, 1, 2) / 255).cpu()


def paper_pace(video: Path, *, in_16_bits: bool = False) -> float:
    """The seconds that a second of video takes: a process for its frame, then a window through the whole network."""
    import timm
    import torch

    from inference.classifiers.paper.network import WindowNetwork
    from inference.classifiers.paper.settings import PaperSettings
    from inference.devices import best_device

    device, settings = best_device(), PaperSettings()
    encoder = timm.create_model("convnext_small", num_classes=0).eval().to(device)
    classifier = WindowNetwork(768, torch.arange(7)[None], settings).eval().to(device)
    window = torch.zeros(settings.window, 3, PAPER_HEIGHT, PAPER_WIDTH)
    ends = []
    with torch.inference_mode(), torch.autocast(device.type, torch.bfloat16, in_16_bits or device.type == "cuda"):
        for second in range(PAPER_TIMED_SECONDS + 1):  # the first warms up
            one_frame = ["-ss", str(second), "-i", str(video), "-frames:v", "1", "-s", f"{PAPER_WIDTH}x{PAPER_HEIGHT}"]
            pixels = subprocess.run([*FFMPEG, *one_frame, *TO_PIPE], check=True, capture_output=True).stdout
            frame = torch.frombuffer(bytearray(pixels), dtype=torch.uint8).view(1, PAPER_HEIGHT, PAPER_WIDTH, 3)
            window = torch.cat([window[1:], frame.permute(0, 3, 1, 2) / 255])
            classifier(encoder(window.to(device))[None])[0].cpu()
            ends.append(time.perf_counter())
    return (ends[-1] - ends[0]) / PAPER_TIMED_SECONDS


if __name__ == "__main__":
    programs: dict[str, Callable[[list[Path]], None]] = {
        "floor": floor,
        "competent": competent,
        "competent-16": partial(competent, in_16_bits=True),
    }
    programs[sys.argv[1]]([Path(name) for name in sys.argv[2:]])
