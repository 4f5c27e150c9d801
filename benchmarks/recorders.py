"""Streams as theatre recorders write them: 1080p, heavy, and without B-frames."""

import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Recorder:
    codec: str
    megabits: int
    frame_rate: int
    keyframe_seconds: int

    def __str__(self) -> str:
        return f"{self.codec} at {self.frame_rate} fps, keyframes {self.keyframe_seconds} s apart"

    def record(self, clip: Path, file: Path) -> Path:
        """A piece to loop. It is long enough that no frame that is looked at repeats the one before."""
        seconds = 20 if self.keyframe_seconds > 2 else 6
        settings = f"bframes=0:keyint={self.frame_rate * self.keyframe_seconds}:scenecut=0"
        encoding = {
            "H.264": ["libx264", "-preset", "veryfast", "-x264-params", settings],
            "HEVC": ["libx265", "-preset", "ultrafast", "-x265-params", f"{settings}:open-gop=0:log-level=error"],
        }[self.codec]
        # Interpolated, since a frame that is merely repeated costs nothing to decode.
        frames = f"framerate={self.frame_rate},hflip=enable='gte(t,10)'"
        source = ["-stream_loop", "-1", "-i", str(clip), "-t", str(seconds), "-an", "-vf", frames]
        command = ["ffmpeg", "-v", "error", *source, "-b:v", f"{self.megabits}M", "-c:v", *encoding, str(file)]
        subprocess.run(command, check=True)
        return file


RECORDERS = (
    Recorder("H.264", 12, 25, keyframe_seconds=2),
    Recorder("H.264", 20, 60, keyframe_seconds=1),
    Recorder("HEVC", 12, 25, keyframe_seconds=2),
    Recorder("H.264", 12, 25, keyframe_seconds=10),
)
