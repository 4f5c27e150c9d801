"""Who has played which video in the editor.

A server cannot see a person's screen. It takes the editor's word, but for no more than could have been played since the
editor was opened.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import timedelta

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from annotations import review
from annotations.models import Case, User
from annotations.segments import SECOND, Span, subtract, union
from indexer.models import Video, Viewing

TOP_SPEED = 2.5  # the editor counts playback at up to twice the speed, and requests take their time
LONGEST_SILENCE = timedelta(hours=1)  # as when the network is down
SLACK_US = SECOND // 4  # browsers report what was played a little loosely

_MICROSECOND = timedelta(microseconds=1)


@transaction.atomic
def record(case: Case, user: User, spans: list[Span], replacements_seen: int | None = None) -> None:
    """No spans mean that the editor has just been opened. What comes too early counts when it is sent again."""
    review.lock_at_videos(case, replacements_seen)
    now, own = timezone.now(), _current(case).filter(user=user)
    for video in Video.objects.filter(part__case=case).exclude(pk__in=own.values("part")):
        Viewing.objects.create(part_id=video.pk, user=user, sha256=video.sha256, busy_until=now)
    viewings = list(own)
    since = max([now - LONGEST_SILENCE, *(each.busy_until for each in viewings)]) if spans else now
    new = subtract(case.layout().fit(union(each for each in spans if each.duration_us > 0)), _spans(viewings))
    new = list(_first(new, round((now - since) / _MICROSECOND * TOP_SPEED)))
    for viewing in viewings:
        played = union([*_spans([viewing]), *(span for span in new if span.part == viewing.part_id)])
        viewing.spans = [(span.start_us, span.end_us) for span in played]
        viewing.busy_until = since + sum(span.duration_us for span in new) / TOP_SPEED * _MICROSECOND
    Viewing.objects.bulk_update(viewings, ["spans", "busy_until"])


def played_by(case: Case, user: User) -> list[Span]:
    return _spans(_current(case).filter(user=user))


def played_by_each(case: Case) -> dict[int, list[Span]]:
    """By user id, with the benefit of the doubt at the ends."""
    played = defaultdict(list)
    for viewing in _current(case):
        for span in _spans([viewing]):
            played[viewing.user_id].append(Span(span.part, max(0, span.start_us - SLACK_US), span.end_us + SLACK_US))
    return played


def _current(case: Case) -> QuerySet[Viewing]:
    return Viewing.objects.filter(part__case=case, sha256=F("part__video__sha256"))


def _spans(viewings: Iterable[Viewing]) -> list[Span]:
    return [Span(viewing.part_id, *row) for viewing in viewings for row in viewing.spans]


def _first(spans: Iterable[Span], length_us: int) -> Iterator[Span]:
    for span in spans:
        if length_us > 0:
            yield Span(span.part, span.start_us, min(span.end_us, span.start_us + length_us))
        length_us -= span.duration_us
