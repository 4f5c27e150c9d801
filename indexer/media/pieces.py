"""A few seconds of a video, or one frame, converted on request. The editor shows these until the whole copy is made."""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from django.conf import settings
from django.http import Http404

from annotations.errors import Unavailable
from annotations.segments import SECOND, Span
from indexer.media import shots
from indexer.media.encoding import encoding
from indexer.media.ffmpeg import PROXY_HEIGHT
from indexer.media.playback import Playback
from indexer.media.sources import fault
from indexer.storage import files
from indexer.storage.removal import deriving_from_one
from inference.errors import VideoError
from inference.video.decoders import core_count

PIECE_SECONDS = 4
FRAME_SIZE = (480, 480)
# That one request may have to decode: about 1,000 frames of 1080p. A video that needs more waits for its copy.
MOST_PIXELS = 2_100_000_000

# In each web process. Whatever is asked, half of its threads stay free for saves and pages.
_admitted = threading.Semaphore(8)


class Pieces:
    """Frames are counted at the video's frame rate, as the editor counts them, and each piece has as many."""

    def __init__(self, playback: Playback) -> None:
        self._playback, self._video, self._info = playback, playback.video, playback.info
        self._frames = max(1, round(PIECE_SECONDS * self._info.frame_rate))
        self._frame_us = SECOND / self._info.frame_rate
        self.length_us = self._frames * self._frame_us

    @property
    def are_on_offer(self) -> bool:
        lead_in = self._info.most_frames_per_keyframe
        pixels = (lead_in + self._frames) * self._info.width * self._info.height
        return lead_in > 0 and pixels <= MOST_PIXELS and not fault(self._video)

    def file(self, number: int) -> Path:
        """An MP4 that starts at zero, with the frame that is on screen where the piece begins."""
        file = self._playback.pieces_folder / f"{number}.mp4"
        if not files.exists(file):
            shot = self._shot(number * self._frames, self._frames)
            with self._turn(number), deriving_from_one(self._video):
                if not files.exists(file):  # or else it was made while this request waited
                    with files.writing(file) as draft:
                        self._convert(shot, draft)
        return file

    def jpeg(self, frame: int) -> bytes:
        """Small, for the stills of guided correction, which are too far apart to share pieces."""
        shot, content = self._shot(frame, 1), io.BytesIO()
        with self._turn(frame):
            image = shots.still(shot, FRAME_SIZE, screen=False)
        assert image  # nothing is hidden from the editor
        image.save(content, "JPEG", quality=90)
        return content.getvalue()

    def _shot(self, first: int, frames: int) -> shots.Shot:
        start_us, end_us = (round(frame * self._frame_us) for frame in (first, first + frames))
        duration_us = self._video.part.duration_us
        if not self.are_on_offer or start_us >= duration_us:
            raise Http404(fault(self._video) or "The video has no such piece.")
        return shots.Shot(
            self._video.path,
            Span(self._video.pk, start_us, min(end_us, duration_us)),
            hidden=[],
            origin_us=self._info.start_us,
            interlaced=self._info.interlaced,
        )

    def _convert(self, shot: shots.Shot, target: Path) -> None:
        height = min(self._info.height, PROXY_HEIGHT)
        frames = shots.lasting(shot.span, shots.upright_frames(shot, (4 * height, height)))
        (like, _, _), _ = first = next(frames)
        with encoding(target, (like.width, like.height), like, g="25") as encoder:
            for (frame, _, _), length_us in chain([first], frames):
                encoder.add(frame, length_us)

    @contextmanager
    def _turn(self, number: int) -> Iterator[None]:
        """A machine converts no more at once than it has cores, and the same thing only once."""
        if not _admitted.acquire(blocking=False):
            raise Unavailable("The server is busy converting video. Try again in a moment.")
        try:
            with settings.HOME.lock(f"pieces-{(self._video.pk + number) % core_count()}"):
                yield
        except VideoError:  # whose message names the file
            raise Http404("This piece of the video cannot be read.") from None
        finally:
            _admitted.release()
