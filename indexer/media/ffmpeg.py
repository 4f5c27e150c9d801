"""Every command that Scopeline gives to FFmpeg, which must be version 5.1 or newer."""

import subprocess
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import ffmpeg

from annotations.errors import Refusal
from inference.video.probing import FORMAT_WHITELIST, VideoInfo

PROXY_HEIGHT = 720

OnTime = Callable[[int], None]  # told how many microseconds are done; may raise to stop FFmpeg

# Only the picture: sound and metadata can identify a patient.
_BROWSER_MP4 = {"format": "mp4", "movflags": "+faststart", "map_metadata": -1, "map_chapters": -1}


def remux(source: Path, target: Path, info: VideoInfo, on_time: OnTime) -> None:
    """The same frames, with the first at zero even if the sound began before it."""
    output = _picture(source).output(
        f"file:{target}", vcodec="copy", output_ts_offset=f"{-info.start_us}us", **_BROWSER_MP4
    )
    _run(output, source, on_time)


def transcode(source: Path, target: Path, info: VideoInfo, on_time: OnTime, keyframe_seconds: float = 1) -> None:
    """H.264 with square pixels and regular keyframes. Every frame keeps its time from the first."""
    picture = _picture(source).filter("setpts", "PTS-STARTPTS")
    if info.interlaced:
        picture = picture.filter("yadif")
    height = f"trunc(min(ih,{PROXY_HEIGHT})/2)*2"
    output = (
        picture.filter("scale", w=f"trunc({height}*dar/2)*2", h=height)
        .filter("setsar", 1)
        .output(
            f"file:{target}",
            vcodec="libx264",
            preset="veryfast",
            crf=23,
            pix_fmt="yuv420p",
            fps_mode="vfr",
            enc_time_base="1:90000",
            bf=0,  # reordered frames take one another's lengths, which misleads a seek where the rate varies
            # FFmpeg 7's setpts forgets how long frames last, and a last frame of no length is never shown.
            bsf=f"setts=duration=1/({info.frame_rate}*TB)",
            force_key_frames=f"expr:isnan(prev_forced_t)+gte(t,prev_forced_t+{keyframe_seconds})",
            **_BROWSER_MP4,
        )
    )
    _run(output, source, on_time)


def _picture(source: Path) -> Any:
    safely = {"protocol_whitelist": "file", "format_whitelist": FORMAT_WHITELIST}
    return ffmpeg.input(f"file:{source}", **safely)["V:0"]  # the capital passes over cover art


def _run(output: Any, source: Path, on_time: OnTime) -> None:
    # Left alone, FFmpeg closes gaps in the timestamps, and gives up on a file that is mostly damaged.
    options = ("-copyts", "-max_error_rate", "1", "-nostdin", "-loglevel", "error", "-progress", "pipe:1")
    command = output.global_args(*options).compile(["nice", "ffmpeg"], overwrite_output=True)
    with TemporaryFile("w+", errors="replace") as log:
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True) as process:
            assert process.stdout
            try:
                for line in process.stdout:
                    name, _, value = line.strip().partition("=")
                    if name == "out_time_us":
                        on_time(int(value) if value.isdigit() else 0)
            except BaseException:
                process.kill()
                raise
        if process.returncode:
            log.seek(0)
            # A path may hold a patient's name, and half of one could not be recognised and masked later.
            complaint = log.read().replace(f"file:{source}", "the file").replace(str(source), "the file")
            raise Refusal(f"FFmpeg could not convert {source.name}: {complaint[-300:].strip()}")
