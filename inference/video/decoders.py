"""Decoding some of a video's packets, on every core and the GPU.

Stretches that start at a keyframe go to different decoders.
"""

import logging
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from itertools import groupby, islice
from pathlib import Path

import av
import numpy as np
from av.codec.hwaccel import HWAccel
from av.video.stream import VideoStream
from numpy.typing import NDArray

from inference.errors import VideoError
from inference.video import h264
from inference.video.frames import FrameReader, Image, Size
from inference.video.hardware import Hardware, hardware_for
from inference.video.probing import first_frame, frames_in, open_video, packets_of

logger = logging.getLogger(__name__)

# Decoders that can be told packet by packet to skip a frame that no other depends on. AV1's decides once, on opening.
SKIPPING_DECODERS = ("h264", "hevc", "mpeg2video")
MAX_DECODERS = 16
# Together these bound the memory, however far apart the keyframes are.
PACKETS_PER_LOAD = 256
LOADS_PER_DECODER = 2
MIN_HARDWARE_PACKETS = 8  # a shorter stretch is not worth the trip to the GPU

Load = list[tuple["av.Packet[VideoStream]", bool]]  # with whether each one's own frame is wanted


@dataclass(frozen=True, eq=False)
class Picture:
    image: Image
    time_us: int
    place: int  # in `DecodingPlan.times`, of the first time that is not before its own


@dataclass(frozen=True, eq=False)
class DecodingPlan:
    times: NDArray[np.int64]  # at which to look
    wanted: NDArray[np.bool_]  # for each packet: whether its frame is on screen at one of them
    needed: NDArray[np.bool_]  # whether it is wanted, or one that is may build on it
    start_us: int  # the first frame's timestamp
    guessed_times: NDArray[np.int64] | None = None  # of every frame in the order shown, if they carry none

    @property
    def ends_stretch(self) -> NDArray[np.bool_]:
        return np.asarray(self.needed & ~np.append(self.needed[1:], False))


def decode_plan(path: Path, plan: DecodingPlan, height: int) -> Generator[Picture, None, None]:
    """Pictures in the order shown. The last one for each place is the one on screen at that time."""
    cores = min(core_count(), MAX_DECODERS)
    count = min(cores, int(plan.ends_stretch.sum()))
    with open_video(path) as (container, stream), ExitStack() as stack:
        first = first_frame(path)  # the stream itself does not always know its size
        scale = Fraction(min(height, first.height), first.height)
        size = FrameReader(container, stream).size_of(first, scale)
        decoders = [_Decoder(stack, path, plan, size, threads=cores // count) for _ in range(count)]
        if plan.guessed_times is None and (hardware := hardware_for(stream, first)):
            decoders[:0] = [_HardwareDecoder(stack, path, plan, size, hardware) for _ in range(hardware.sessions)]
        pending = deque[Future[list[Picture]]]()
        decoder = None
        for load, ends_stretch in _loads(packets_of(container, stream), plan):
            decoder = decoder or min((each for each in decoders if each.takes(load, ends_stretch)), key=_Decoder.wait)
            pending.append(decoder.start(load, ends_stretch))
            decoder = None if ends_stretch else decoder
            if len(pending) > LOADS_PER_DECODER * len(decoders):
                yield from pending.popleft().result()
        for future in pending:
            yield from future.result()


def _loads(packets: Iterator["av.Packet[VideoStream]"], plan: DecodingPlan) -> Iterator[tuple[Load, bool]]:
    """Each with whether it ends its stretch."""
    ends_stretch = plan.ends_stretch
    load: Load = []
    for number, packet in enumerate(islice(packets, len(plan.needed))):
        if plan.needed[number]:
            load.append((packet, plan.wanted[number]))
        if ends_stretch[number] or len(load) == PACKETS_PER_LOAD:
            yield load, ends_stretch[number]
            load = []


@cache
def core_count() -> int:
    """Within a container's limits."""
    from joblib import cpu_count  # here, since commands that decode nothing should start quickly

    return int(cpu_count())


class _Decoder:
    """A decoder with a thread of its own, which opens the file only if it is given work."""

    speed = 1  # compared with one core

    def __init__(self, stack: ExitStack, path: Path, plan: DecodingPlan, size: Size, threads: int) -> None:
        self._path, self._plan, self._size, self._threads = path, plan, size, threads
        self._files = stack.enter_context(ExitStack())  # first, so that they are closed after the thread has ended
        self._guessed_times = None if plan.guessed_times is None else iter(plan.guessed_times.tolist())
        self._started = self._finished = 0  # loads
        self._thread = ThreadPoolExecutor(1)
        stack.callback(self._thread.shutdown, cancel_futures=True)

    def takes(self, load: Load, ends_stretch: bool) -> bool:
        """Whether it can decode the stretch that begins with this load."""
        return True

    def wait(self) -> float:
        """Until it would have finished one more load."""
        return (self._started - self._finished + 1) / self.speed

    def start(self, load: Load, ends_stretch: bool) -> Future[list[Picture]]:
        self._started += 1
        return self._thread.submit(self._work, load, ends_stretch)

    def _open(self, accelerator: HWAccel | None = None) -> tuple[VideoStream, FrameReader]:
        """Opening the file again is the one way to a decoder that has all of the stream's parameters."""
        container, stream = self._files.enter_context(open_video(self._path, accelerator))
        stream.codec_context.thread_count = self._threads
        return stream, FrameReader(container, stream, self._plan.start_us)

    @cached_property
    def _software(self) -> tuple[VideoStream, FrameReader]:
        return self._open()

    def _work(self, load: Load, ends_stretch: bool) -> list[Picture]:
        pictures = self._decode(load, ends_stretch)
        self._finished += 1
        return pictures

    def _decode(self, load: Load, ends_stretch: bool) -> list[Picture]:
        stream, reader = self._software
        return self._pictures(self._frames(stream, load, ends_stretch), reader)

    def _pictures(self, decoded: Iterable[av.VideoFrame], reader: FrameReader) -> list[Picture]:
        timed = ((frame, time) for frame in decoded if (time := self._time(frame, reader)) is not None)
        pictures = []
        for place, frames in groupby(timed, lambda each: int(np.searchsorted(self._plan.times, each[1]))):
            frame, time_us = deque(frames, maxlen=1).pop()
            pictures.append(Picture(reader.image_of(frame, self._size), time_us, place))
        return pictures

    def _frames(self, stream: VideoStream, load: Load, ends_stretch: bool) -> Iterator[av.VideoFrame]:
        decoder = stream.codec_context
        can_skip = decoder.name in SKIPPING_DECODERS
        for packet, is_wanted in load:
            decoder.skip_frame = "NONREF" if can_skip and not is_wanted else "DEFAULT"
            try:
                yield from decoder.decode(packet)
            except av.FFmpegError:  # like a player, keep the last picture over a damaged packet
                if self._guessed_times:
                    next(self._guessed_times, None)
        if ends_stretch:  # to the decoder, jumping to the next keyframe is a seek
            yield from frames_in(None, stream)
            decoder.flush_buffers()

    def _time(self, frame: av.VideoFrame, reader: FrameReader) -> int | None:
        if self._guessed_times:
            return next(self._guessed_times, None)
        return reader.time_of(frame)


class _HardwareDecoder(_Decoder):
    """Takes whole stretches, so that it can do one again in software. After a failure it stays with software."""

    speed = 4

    def __init__(self, stack: ExitStack, path: Path, plan: DecodingPlan, size: Size, hardware: Hardware) -> None:
        super().__init__(stack, path, plan, size, threads=1)
        self._hardware, self._has_failed = hardware, False

    def takes(self, load: Load, ends_stretch: bool) -> bool:
        return ends_stretch and len(load) >= MIN_HARDWARE_PACKETS and not self._has_failed

    def _decode(self, load: Load, ends_stretch: bool) -> list[Picture]:
        if not self._has_failed:
            try:
                stream, reader = self._session
                pictures = self._pictures(_without_gaps(_hardware_frames(stream, load), load), reader)
            except (av.FFmpegError, VideoError, RuntimeError) as error:  # no session or memory left, or damage
                logger.info("Decoding in software instead: %s", error)
                self._has_failed, self._hardware.last_failure = True, str(error.__cause__ or error)
            else:
                self._hardware.has_decoded = True
                return pictures
        return super()._decode(load, ends_stretch)

    @cached_property
    def _session(self) -> tuple[VideoStream, FrameReader]:
        return self._open(self._hardware.accelerator())


def _hardware_frames(stream: VideoStream, stretch: Load) -> Iterator[av.VideoFrame]:
    decoder = stream.codec_context
    # FFmpeg builds an H.264 session anew after each flush, so that is left out wherever it changes nothing.
    if decoder.is_open and h264.is_open_keyframe(stretch[0][0], stream):
        decoder.flush_buffers()
    for packet, is_wanted in stretch:
        decoder.skip_frame = "DEFAULT" if is_wanted else "NONREF"
        yield from decoder.decode(packet)
    if decoder.name != "h264" or decoder.has_b_frames:
        yield from decoder.decode(None)
        decoder.flush_buffers()


def _without_gaps(frames: Iterator[av.VideoFrame], stretch: Load) -> Iterator[av.VideoFrame]:
    """Or an earlier picture would silently stand in for one that the hardware has dropped."""
    awaited = {packet.pts for packet, is_wanted in stretch if is_wanted}
    for frame in frames:
        awaited.discard(frame.pts)
        yield frame
    if awaited:
        raise VideoError("The GPU left out a frame.")
