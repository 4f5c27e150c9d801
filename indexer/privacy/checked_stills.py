"""Stills that are to leave. Screening only samples a video, so a worker looks at each of these very frames first."""

import hashlib
from pathlib import Path

from django.conf import settings

from annotations.models import Status
from annotations.segments import Span
from indexer.privacy.visibility import Visibility
from indexer.storage import files

SIZE = (800, 600)


class CheckedStills:
    """`still_checking` writes the verdict on a moment: its JPEG, or an empty file that refuses it."""

    def __init__(self, visibility: Visibility) -> None:
        self.visibility = visibility

    def may_show(self, time_us: int) -> bool:
        """As far as is known before it is checked."""
        visibility, moment = self.visibility, self.moment(time_us)
        if not moment or moment.part not in visibility.playbacks or visibility.case.status == Status.BLIND:
            return False
        allowed = visibility.cleared if visibility.is_real(moment.part) else visibility.visible
        is_readable = visibility.playbacks[moment.part].playable
        return bool(is_readable and allowed([moment])) and not files.exists(self.refusal(moment))

    def is_checked(self, time_us: int) -> bool:
        moment = self.moment(time_us)
        return bool(moment and self.may_show(time_us) and files.exists(self.file(moment)))

    def jpeg(self, time_us: int) -> bytes | None:
        """None unless it has passed, under the rules that hold now."""
        moment = self.moment(time_us)
        return files.fetch(self.file(moment)).read_bytes() if moment and self.is_checked(time_us) else None

    def moment(self, time_us: int) -> Span | None:
        return next(iter(self.visibility.layout.between(time_us, time_us + 1)), None)

    def file(self, moment: Span) -> Path:
        """A frame can last long before and after its moment, so any change to the part's rules withdraws it."""
        shot, video = self.visibility.shot(moment), self.visibility.playbacks[moment.part].video
        rules = repr((SIZE, shot.hidden, shot.covers, shot.exempt, shot.watched, shot.endoscopic))
        name = f"checked-{moment.start_us}-{hashlib.sha256(rules.encode()).hexdigest()[:16]}.jpg"
        return Path(settings.HOME.playback, video.sha256, "stills", name)

    def refusal(self, moment: Span) -> Path:
        return self.file(moment).with_suffix(".refused")
