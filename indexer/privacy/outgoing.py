"""Cutting video that is to leave. Only workers and commands import this."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from django.conf import settings

from annotations.errors import Refusal
from annotations.segments import Span
from indexer.media import cutting
from indexer.media.shots import Cue, Shot
from indexer.media.sources import require_intact
from indexer.privacy.visibility import Visibility, require_free_to_leave
from indexer.storage import files
from inference.progress import Progress, within
from inference.screening.findings import findings_file


def cut(
    pieces: Sequence[tuple[Visibility, Span]],
    target: Path,
    progress: Progress,
    *,
    chapters: Sequence[Cue] = (),
    captions: Sequence[Cue] = (),
    true_size: bool = False,
) -> None:
    """The video must have been screened. It is screened again as it is cut, and each `Visibility` learns from that.

    At `true_size` it is read from the sources, and a part that has none is black.
    """
    shots = [_shot(visibility, span, within(progress, 0, 0), true_size) for visibility, span in pieces]
    found = cutting.cut(
        shots,
        target,
        chapters=chapters,
        captions=captions,
        limit=None if true_size else cutting.MAX_SIZE,
        screen=any(visibility.is_real(span.part) for visibility, span in pieces),
        progress=progress,
    )
    for (visibility, span), new in zip(pieces, found, strict=True):
        visibility.add_glimpses(span.part, new.out_of_body, new.covers)


def _shot(visibility: Visibility, span: Span, progress: Progress, true_size: bool) -> Shot:
    require_free_to_leave(visibility.case)
    if true_size and span.part not in visibility.playbacks:
        return Shot(None, span, hidden=[])
    if any(each.part == span.part for each in visibility.unscreened):
        raise Refusal(f"The video of {visibility.case} changed while it was being screened. Try again.")
    shot, playback = visibility.shot(span), visibility.playbacks[span.part]
    if true_size:
        require_intact(playback.video)
        info = playback.info
        shot = replace(shot, file=playback.video.path, origin_us=info.start_us, interlaced=info.interlaced)
    else:
        playback.make_playable(progress)
    known = findings_file(settings.HOME.features, playback.video.sha256)
    return replace(shot, findings=files.fetch(known)) if files.exists(known) else shot
