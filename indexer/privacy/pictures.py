"""What pages other than the editor's player show of a case's video: nothing hidden, and its text covered."""

import hashlib
import io
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from django.conf import settings
from django.urls import reverse
from PIL import Image

from annotations.models import Case
from annotations.segments import SECOND, Span, subtract
from indexer.library.clips import spans_between
from indexer.media import shots
from indexer.media.playback import Playback
from indexer.privacy.visibility import Visibility
from indexer.storage import files
from indexer.storage.removal import deriving_from_one
from inference.errors import VideoError
from inference.screening.covers import Cover, boxes_during, paint

STILL_SIZE = (480, 270)
LARGE_STILL_SIZE = (1280, 720)
HIDDEN = "Out of body"
UNSCREENED = "Not screened yet"
NO_VIDEO = "No video"


@dataclass(frozen=True)
class Piece:
    """Part time of a video to play under its `covers`; or, without a `url`, the reason why there is nothing to show."""

    start_us: int
    end_us: int
    url: str | None = None
    reason: str | None = None
    covers: list[Cover] = field(default_factory=list)
    frame_rate: float | None = None


def playlist(case: Case, start_us: int, end_us: int) -> list[Piece]:
    visibility, pieces = Visibility(case), []
    for span in spans_between(visibility.layout, start_us, end_us):
        playback = visibility.playbacks.get(span.part)
        if not (playback and playback.playable):
            pieces.append(Piece(span.start_us, span.end_us, reason=NO_VIDEO))
            continue
        # The last hidden frame stays on screen until the next one comes.
        rate = playback.info.frame_rate
        frame_us = round(SECOND / rate)
        shown = subtract([span], [Span(each.part, each.start_us, each.end_us + frame_us) for each in visibility.hidden])
        url, reason = reverse("part-video", args=[span.part]), _why_hidden(visibility, span.part)
        # A player paints covers from a little before their time until a little after.
        own = [
            Piece(
                each.start_us,
                each.end_us,
                url,
                covers=visibility.covers(_around(each, SECOND + frame_us)),
                frame_rate=rate,
            )
            for each in shown
        ]
        own += [Piece(each.start_us, each.end_us, reason=reason) for each in subtract([span], shown)]
        pieces += sorted(own, key=lambda piece: piece.start_us)
    return pieces


def still(case: Case, time_us: int, size: tuple[int, int] = STILL_SIZE) -> bytes | str:
    """A JPEG of the frame at a moment, or the reason why there is none."""
    visibility = Visibility(case)
    moment = next(iter(visibility.layout.between(time_us, time_us + 1)), None)
    if moment and not visibility.visible([moment]):
        return _why_hidden(visibility, moment.part)
    playback = visibility.playbacks.get(moment.part) if moment else None
    if not (moment and playback and playback.playable):
        return NO_VIDEO
    shot = visibility.shot(moment)
    # A frame can last long before and after this moment, so any change to the part's rules must miss the cache.
    facts = repr((size, shot.hidden, shot.covers, shot.exempt, files.listing(playback.file)[playback.file]))
    name = f"{moment.start_us}-{hashlib.sha256(facts.encode()).hexdigest()[:16]}.jpg"
    file = Path(settings.HOME.playback, playback.video.sha256, "stills", name)
    if files.exists(file):
        return files.fetch(file).read_bytes()
    with deriving_from_one(playback.video):
        try:
            image = shots.still(shot, size, screen=visibility.is_real(moment.part))
        except VideoError:
            return NO_VIDEO
        if image is None:
            return HIDDEN
        with files.writing(file) as draft:
            image.save(draft, quality=80)
            return draft.read_bytes()


def thumbnails(playback: Playback) -> bytes:
    """A part's sheet of thumbnails. Each is treated as every moment from which it may have been taken."""
    part, sheet, file = playback.video.part, playback.sheet, files.fetch(playback.thumbnails_file)
    visibility, whole = Visibility(part.case), Span(part.pk, 0, part.duration_us)
    covers = visibility.covers(whole)
    if not covers and visibility.visible([whole]) == [whole]:
        return file.read_bytes()
    with Image.open(file) as image:
        pixels = np.array(image)
    for index in range(sheet.count):
        left, top, right, bottom = sheet.box(index)
        reach = _around(Span(part.pk, sheet.middle_us(index), sheet.middle_us(index) + 1), sheet.interval_us)
        if visibility.visible([reach]) == [reach]:
            paint(pixels[top:bottom, left:right], boxes_during(covers, reach.start_us, reach.end_us))
        else:
            pixels[top:bottom, left:right] = 0
    result = io.BytesIO()
    Image.fromarray(pixels).save(result, "JPEG", quality=80)
    return result.getvalue()


def _around(span: Span, reach_us: int) -> Span:
    return Span(span.part, max(0, span.start_us - reach_us), span.end_us + reach_us)


def _why_hidden(visibility: Visibility, part: int) -> str:
    return UNSCREENED if any(span.part == part for span in visibility.unscreened) else HIDDEN
