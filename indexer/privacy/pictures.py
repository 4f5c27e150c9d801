"""What pages other than the editor's player show of a case's video, without what is out of body."""

import io
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.urls import reverse
from PIL import Image

from annotations.models import Case
from annotations.segments import SECOND, Span, subtract
from indexer.library.clips import spans_between
from indexer.media import shots
from indexer.media.playback import Playback
from indexer.models import Video
from indexer.privacy.visibility import Visibility
from indexer.storage import files
from indexer.storage.removal import deriving_from
from inference.errors import VideoError

STILL_SIZE = (480, 270)
HIDDEN = "Out of body"
NO_VIDEO = "No video"


@dataclass(frozen=True)
class Piece:
    """Part time of a video to play; or, without a `url`, the reason why there is nothing to show."""

    start_us: int
    end_us: int
    url: str | None = None
    reason: str | None = None


def playlist(case: Case, start_us: int, end_us: int) -> list[Piece]:
    visibility, pieces = Visibility(case), []
    for span in spans_between(visibility.layout, start_us, end_us):
        playback = visibility.playbacks.get(span.part)
        if not (playback and playback.playable):
            pieces.append(Piece(span.start_us, span.end_us, reason=NO_VIDEO))
            continue
        # The last hidden frame stays on screen until the next one comes.
        frame_us = round(SECOND / playback.info.frame_rate)
        shown = subtract([span], [Span(each.part, each.start_us, each.end_us + frame_us) for each in visibility.hidden])
        own = [Piece(each.start_us, each.end_us, reverse("part-video", args=[span.part])) for each in shown]
        own += [Piece(each.start_us, each.end_us, reason=HIDDEN) for each in subtract([span], shown)]
        pieces += sorted(own, key=lambda piece: piece.start_us)
    return pieces


def still(case: Case, time_us: int) -> bytes | str:
    """A JPEG of the frame at a moment, or the reason why there is none."""
    visibility = Visibility(case)
    moment = visibility.layout.between(time_us, time_us + 1)
    if moment and not visibility.visible(moment):
        return HIDDEN
    playback = visibility.playbacks.get(moment[0].part) if moment else None
    if not (playback and playback.playable):
        return NO_VIDEO
    [shot] = visibility.shots(moment)
    # A frame can last from a hidden stretch into this moment, so a change to the flags must miss the cache.
    hidden_until = max((span.end_us for span in shot.hidden if span.end_us <= shot.span.start_us), default=0)
    name = f"{shot.span.start_us}-{hidden_until}-{files.listing(shot.file)[shot.file]}.jpg"
    file = Path(settings.HOME.playback, playback.video.sha256, "stills", name)
    if files.exists(file):
        return files.fetch(file).read_bytes()
    with deriving_from(Video.objects.filter(pk=playback.video.pk)):
        try:
            image = shots.still(shot, STILL_SIZE)
        except VideoError:
            return NO_VIDEO
        if image is None:
            return HIDDEN
        with files.writing(file) as draft:
            image.save(draft, quality=80)
            return draft.read_bytes()


def thumbnails(playback: Playback) -> bytes:
    """A part's sheet of thumbnails, with those that may be out of body blacked out."""
    part = playback.video.part
    sheet, hidden = playback.sheet, [span for span in Visibility(part.case).hidden if span.part == part.pk]
    file = files.fetch(playback.thumbnails_file)
    if not hidden:
        return file.read_bytes()
    reach_us, result = sheet.interval_us, io.BytesIO()
    with Image.open(file) as image:
        for index in range(sheet.count):
            if any(span.start_us - reach_us <= sheet.middle_us(index) <= span.end_us + reach_us for span in hidden):
                image.paste("black", sheet.box(index))
        image.save(result, "JPEG", quality=80)
    return result.getvalue()
