"""Long multipart cases, made of one short clip."""

import subprocess
from pathlib import Path


def looped_case(clip: Path, folder: Path, *, parts: int, part_seconds: int) -> list[Path]:
    """Each file has a title, and so a hash, of its own, so nothing is taken from a cache."""
    folder.mkdir(parents=True)
    files = [folder / f"{folder.name}-{number:03}.mp4" for number in range(1, parts + 1)]
    for file in files:
        loop = ["-stream_loop", "-1", "-i", str(clip), "-t", str(part_seconds), "-an", "-c", "copy"]
        subprocess.run(["ffmpeg", "-v", "error", *loop, "-metadata", f"title={file.stem}", file], check=True)
    return files
