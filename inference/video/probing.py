"""Opening video files safely, and reading what they hold without decoding them."""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.video.stream import VideoStream
from numpy.typing import NDArray

from inference.errors import VideoError
from inference.progress import Progress, silent
from inference.video import h264

# Only formats that hold their own frames. Playlists (hls, concat, dash) would open other files or addresses.
FORMAT_WHITELIST = "mov,matroska,avi,mpegts,mpeg,asf,flv,mxf,ogg,dv"
# Containers that store when each frame is shown. In the others FFmpeg guesses, so every frame is decoded.
TIMED_CONTAINERS = ("mov", "matroska", "mpegts", "flv")

SECOND = 1_000_000
PACKETS_PER_REPORT = 2000
KEYFRAMES_TO_TRY = 3
# More packets than this, each over a second earlier than one before it, are a second recording and not mere damage.
MAX_LATE_PACKETS = 25


@dataclass(frozen=True)
class VideoInfo:
    duration_us: int  # from the first frame to the end of the last
    start_us: int  # the first frame's timestamp in the file
    width: int
    height: int
    frame_rate: float
    codec: str
    pixel_format: str
    container: str
    interlaced: bool
    stated_us: int = 0  # how long the header says that it lasts, if it does
    damaged_at_us: int | None = None  # the first frame that the container knows to be incomplete
    has_sound: bool = False
    has_hidden_frames: bool = False  # that are stored but never shown, as after a cut between keyframes
    has_open_keyframes: bool = False  # see `h264.is_open_keyframe`
    most_frames_per_keyframe: int = 0  # how many a seek may have to decode; 0 if that was not noted


@dataclass(frozen=True)
class PacketIndex:
    """One entry for each packet of the video stream, in decoding order."""

    time_us: NDArray[np.int64]  # from the first frame
    size: NDArray[np.int64]  # in bytes
    is_keyframe: NDArray[np.bool_]
    is_shown: NDArray[np.bool_]  # false for packets without a time, and those before the first frame
    start_us: int
    duration_us: int
    is_timed: bool  # see `TIMED_CONTAINERS`
    damaged_at_us: int | None
    has_open_keyframes: bool


def probe(path: Path) -> VideoInfo:
    """Describe a video. Times come from the frames' timestamps, because headers are often wrong."""
    index = index_packets(path)
    with open_video(path) as (container, stream):
        frame = first_frame(path)
        return VideoInfo(
            duration_us=index.duration_us,
            start_us=index.start_us,
            width=frame.width,
            height=frame.height,
            frame_rate=float(stream.guessed_rate or index.is_shown.sum() * 1e6 / index.duration_us),
            codec=stream.codec_context.codec.canonical_name,
            pixel_format=frame.format.name,
            container=container.format.name,
            interlaced=bool(frame.interlaced_frame),
            stated_us=_stated_length(container, stream, index.start_us),
            damaged_at_us=index.damaged_at_us,
            has_sound=bool(container.streams.audio),
            # FFmpeg does not even list the frames that an edit list skips, unless a shown one builds on them.
            has_hidden_frames=bool(index.is_shown.sum() < max(len(index.is_shown), stream.frames)),
            has_open_keyframes=index.has_open_keyframes,
            most_frames_per_keyframe=int(np.diff([0, *np.flatnonzero(index.is_keyframe), len(index.time_us)]).max()),
        )


def index_packets(path: Path, progress: Progress = silent) -> PacketIndex:
    """Read the time and kind of every packet."""
    with open_video(path) as (container, stream):
        rows, decoding_ticks, has_open_keyframes = [], [], False
        keyframes = deque["av.Packet[VideoStream]"](maxlen=KEYFRAMES_TO_TRY)
        for number, packet in enumerate(packets_of(container, stream)):
            if number % PACKETS_PER_REPORT == 0:
                progress(min(max(packet.pos or 0, 0) / max(container.size or 0, 1), 1.0), f"Reading {path.name}")
            if number and packet.is_keyframe and not packet.is_corrupt:
                keyframes.append(packet)
            if packet.is_keyframe and not has_open_keyframes:
                has_open_keyframes = h264.is_open_keyframe(packet, stream)
            if packet.dts is not None:
                decoding_ticks.append(packet.dts)
            tick = packet.dts if packet.pts is None else packet.pts
            has_time = tick is not None and not packet.is_discard
            rows.append((tick or 0, packet.duration or 0, packet.size, packet.is_keyframe, has_time, packet.is_corrupt))
        ticks, lengths, sizes, is_keyframe, is_shown, is_corrupt = np.array(rows, dtype=np.int64).reshape(-1, 6).T
        _require_one_recording(path, microseconds(np.array(decoding_ticks, np.int64), stream))
        # They may only mark where a gradual refresh begins, or rely on settings that changed earlier in the stream.
        if not all(_decodes_alone(packet, stream) for packet in reversed(keyframes)):
            is_keyframe[1:] = 0
        # A recorder may cut a file where its first packets build on the previous one. AVI has no times to tell by.
        if rows and container.format.name != "avi" and (first := first_frame(path).pts) is not None:
            is_shown[ticks < first] = 0
        shown = np.flatnonzero(is_shown)
        if not len(shown):
            raise VideoError(f"{path.name} has no video frames.")
        time_us = microseconds(ticks, stream)
        last = shown[time_us[shown].argmax()]
        start_us = int(time_us[shown].min())
        end_us = int(microseconds(ticks[last] + lengths[last], stream))
        if end_us <= time_us[last]:  # some containers store no frame lengths
            end_us = int(time_us[last]) + round(1e6 / (stream.guessed_rate or 25))
        damaged = time_us[(is_corrupt & is_shown) > 0] - start_us
        return PacketIndex(
            time_us=time_us - start_us,
            size=sizes,
            is_keyframe=is_keyframe > 0,
            is_shown=is_shown > 0,
            start_us=start_us,
            duration_us=end_us - start_us,
            is_timed=is_timed(container),
            damaged_at_us=int(damaged.min()) if len(damaged) else None,
            has_open_keyframes=has_open_keyframes,
        )


def is_timed(container: InputContainer) -> bool:
    return container.format.name.split(",")[0] in TIMED_CONTAINERS


def first_frame(path: Path) -> av.VideoFrame:
    with open_video(path) as (container, stream):
        for packet in chain(packets_of(container, stream), [None]) if stream.codec_context else ():
            if frames := frames_in(packet, stream):
                return frames[0]
    raise VideoError(f"{path.name} has no frame that can be decoded.")


def frames_in(packet: "av.Packet[VideoStream] | None", stream: VideoStream) -> list[av.VideoFrame]:
    """Those that it completes, or with None, all that are still to come. Like a player, this passes over damage."""
    with suppress(av.FFmpegError):
        return stream.codec_context.decode(packet)
    return []


def _require_one_recording(path: Path, decoding_us: NDArray[np.int64]) -> None:
    if np.count_nonzero(np.maximum.accumulate(decoding_us) - decoding_us > SECOND) > MAX_LATE_PACKETS:
        raise VideoError(
            f"The clock of {path.name} starts again part of the way through, as when files are joined byte by byte. "
            "Add the original files as parts instead."
        )


def _decodes_alone(packet: "av.Packet[VideoStream]", stream: VideoStream) -> bool:
    if not (decoder := stream.codec_context):
        return False
    if decoder.is_open:
        decoder.flush_buffers()
    else:
        decoder.options = {"err_detect": "explode"}
    return any(not frame.is_corrupt for frame in frames_in(packet, stream) + frames_in(None, stream))


def _stated_length(container: InputContainer, stream: VideoStream, start_us: int) -> int:
    """Of the picture alone, since sound may run on. Transport and program streams state none."""
    match container.format.name.split(",")[0]:
        case "mov":
            return int(microseconds(stream.duration or 0, stream))
        case "avi":
            return int(microseconds(stream.frames, stream))
        case "matroska" if end := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", "")):
            return round((int(end[1]) * 3600 + int(end[2]) * 60 + float(end[3])) * 1_000_000) - start_us
    return 0


@contextmanager
def open_video(path: Path, accelerator: HWAccel | None = None) -> Iterator[tuple[InputContainer, VideoStream]]:
    """Open a file's video stream. Any FFmpeg error inside the block becomes a `VideoError`."""
    options = {"protocol_whitelist": "file", "format_whitelist": FORMAT_WHITELIST}
    if not path.is_file():
        raise VideoError(f"{path.name} does not exist.")
    try:
        # An absolute path cannot be mistaken for a protocol, as "concat:a.mp4" would be.
        name = str(path.absolute())
        with av.open(name, "r", container_options=options, metadata_errors="ignore", hwaccel=accelerator) as container:
            yield container, picture_stream(container, path)
    except av.FFmpegError as error:
        with path.open("rb") as file:
            # MP4 and MOV keep their index at the end, and no frame can be found without it.
            hint = " It may have been cut off before its index was written." if b"ftyp" in file.read(12) else ""
        raise VideoError(f"{path.name} is not a video that can be read ({error.strerror}).{hint}") from error


def picture_stream(container: InputContainer, path: Path) -> VideoStream:
    """The first that is not cover art."""
    for stream in container.streams.video:
        if not stream.disposition & av.stream.Disposition.attached_pic:
            return stream
    raise VideoError(f"{path.name} has no video stream.")


def packets_of(container: InputContainer, stream: VideoStream) -> Iterator["av.Packet[VideoStream]"]:
    """The stream's packets, as far as they can be found, without the empty one that PyAV adds at the end."""
    with suppress(av.InvalidDataError, av.EOFError):
        yield from (packet for packet in container.demux(stream) if packet.size)


def microseconds(ticks: NDArray[np.int64] | int, stream: VideoStream) -> NDArray[np.int64]:
    return np.rint(np.multiply(ticks, float((stream.time_base or 0) * 1_000_000))).astype(np.int64)
