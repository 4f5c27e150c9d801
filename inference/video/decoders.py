"""Decoding some of a video's packets, on every core. Stretches that start at a keyframe go to different decoders."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import groupby, islice
from pathlib import Path

import av
import numpy as np
from av.video.stream import VideoStream
from numpy.typing import NDArray

from inference.video.frames import FrameReader, Image, Size
from inference.video.probing import first_frame, frames_in, open_video, packets_of

# Decoders that can be told packet by packet to skip a frame that no other depends on. AV1's decides once, on opening.
SKIPPING_DECODERS = ("h264", "hevc", "mpeg2video")
MAX_DECODERS = 16
# Together these bound the memory, however far apart the keyframes are.
PACKETS_PER_LOAD = 128
LOADS_PER_DECODER = 3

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
    cores, ends_stretch = min(core_count(), MAX_DECODERS), plan.ends_stretch
    count = min(cores, int(ends_stretch.sum()))
    with open_video(path) as (container, stream), ExitStack() as stack:
        first = first_frame(path)  # the stream itself does not always know its size
        scale = Fraction(min(height, first.height), first.height)
        size = FrameReader(container, stream).size_of(first, scale)
        decoders = deque(_Decoder(stack, path, plan, size, threads=cores // count) for _ in range(count))
        pending = deque[Future[list[Picture]]]()
        load: Load = []
        for number, packet in enumerate(islice(packets_of(container, stream), len(plan.needed))):
            if plan.needed[number]:
                load.append((packet, plan.wanted[number]))
            if ends_stretch[number] or len(load) == PACKETS_PER_LOAD:
                pending.append(decoders[0].start(load, ends_stretch[number]))
                decoders.rotate(int(ends_stretch[number]))
                load = []
            if len(pending) > LOADS_PER_DECODER * count:
                yield from pending.popleft().result()
        for future in pending:
            yield from future.result()


@cache
def core_count() -> int:
    """Within a container's limits."""
    from joblib import cpu_count  # here, since commands that decode nothing should start quickly

    return int(cpu_count())


class _Decoder:
    """A decoder with a thread of its own."""

    def __init__(self, stack: ExitStack, path: Path, plan: DecodingPlan, size: Size, threads: int) -> None:
        # Opening the file again is the one way to a decoder that has all of the stream's parameters.
        container, self._stream = stack.enter_context(open_video(path))
        self._reader = FrameReader(container, self._stream, plan.start_us)
        self._decoder = self._stream.codec_context
        self._decoder.thread_count = threads
        self._plan, self._size = plan, size
        self._guessed_times = None if plan.guessed_times is None else iter(plan.guessed_times.tolist())
        self._thread = ThreadPoolExecutor(1)
        stack.callback(self._thread.shutdown, cancel_futures=True)

    def start(self, load: Load, ends_stretch: bool) -> Future[list[Picture]]:
        return self._thread.submit(self._pictures, load, ends_stretch)

    def _pictures(self, load: Load, ends_stretch: bool) -> list[Picture]:
        timed = ((frame, time) for frame in self._frames(load, ends_stretch) if (time := self._time(frame)) is not None)
        pictures = []
        for place, frames in groupby(timed, lambda each: int(np.searchsorted(self._plan.times, each[1]))):
            frame, time_us = deque(frames, maxlen=1).pop()
            pictures.append(Picture(self._reader.image_of(frame, self._size), time_us, place))
        return pictures

    def _frames(self, load: Load, ends_stretch: bool) -> Iterator[av.VideoFrame]:
        can_skip = self._decoder.name in SKIPPING_DECODERS
        for packet, is_wanted in load:
            self._decoder.skip_frame = "NONREF" if can_skip and not is_wanted else "DEFAULT"
            try:
                yield from self._decoder.decode(packet)
            except av.FFmpegError:  # like a player, keep the last picture over a damaged packet
                if self._guessed_times:
                    next(self._guessed_times, None)
        if ends_stretch:  # to the decoder, jumping to the next keyframe is a seek
            yield from frames_in(None, self._stream)
            self._decoder.flush_buffers()

    def _time(self, frame: av.VideoFrame) -> int | None:
        if self._guessed_times:
            return next(self._guessed_times, None)
        return self._reader.time_of(frame)
