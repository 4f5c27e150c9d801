import subprocess
from functools import cache

from tests.factories import numbered_video


@cache
def late_video(suffix="mp4"):
    """Four seconds of numbered frames, which start a second after the sound."""
    source = numbered_video(4)
    file = source.with_name(f"late.{suffix}")
    inputs = ["-itsoffset", "1", "-i", source, "-f", "lavfi", "-i", "sine=d=5"]
    subprocess.run(["ffmpeg", "-y", "-v", "error", *inputs, "-c:v", "copy", file], check=True)
    return file
