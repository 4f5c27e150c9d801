"""What is hidden and covered in a case, in case time, for its page and for programs."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from annotations.formats.spreadsheets import seconds
from annotations.models import Case
from annotations.pages.base import SignedInRequest
from annotations.segments import SECOND, Layout, Span, subtract, union
from indexer.jobs.pages import with_permissions
from indexer.models import Job
from indexer.privacy.jobs import SCREEN
from indexer.privacy.visibility import Visibility, rectangles_of
from inference.screening.covers import Cover

BRIEF_US = 60 * SECOND


class Stretch(Struct):
    start_us: int
    end_us: int

    @property
    def middle_us(self) -> int:
        return (self.start_us + self.end_us) // 2


class Summary(Struct):
    duration_us: int
    unscreened: list[Stretch]
    out_of_body: list[Stretch]  # with the margin
    covers: list[Cover]


def summary(visibility: Visibility) -> Summary:
    layout = visibility.layout
    covers = [
        Cover(
            cover.box, layout.start(span) + max(cover.start_us, 0), layout.start(span) + min(cover.end_us, span.end_us)
        )
        for span in visibility.whole
        for cover in visibility.covers(span)
    ]
    out_of_body = subtract(visibility.hidden, visibility.unscreened)
    return Summary(layout.duration_us, _joined(visibility.unscreened, layout), _joined(out_of_body, layout), covers)


def panel_context(request: SignedInRequest, case: Case) -> dict[str, Any]:
    """For `privacy/panel.html`."""
    visibility = Visibility(case)
    found, jobs = summary(visibility), case.jobs.filter(kind=SCREEN.name)
    latest = jobs.filter(pk__in=jobs.values("pk")[:1]).exclude(state=Job.State.SUCCEEDED)
    first_shown_us = min(map(visibility.layout.start, visibility.visible(visibility.whole)), default=0)
    times = {(cover.start_us, cover.end_us) for cover in found.covers}
    brief = {(start, end) for start, end in times if end - start < BRIEF_US}
    return {
        "has_video": bool(visibility.playbacks),
        "privacy": found,
        "text_stretches": _merged(times - brief) + _merged(brief),  # a banner must not swallow the name cards
        "first_shown_us": first_shown_us,
        "first_shown": seconds(first_shown_us),
        "rectangles": rectangles_of(case),
        "jobs": with_permissions(request, latest) if found.unscreened else [],
    }


def _joined(spans: Iterable[Span], layout: Layout) -> list[Stretch]:
    return _merged((layout.start(span), layout.end(span)) for span in spans)


def _merged(times: Iterable[tuple[int, int]]) -> list[Stretch]:
    return [Stretch(span.start_us, span.end_us) for span in union(Span(0, start, end) for start, end in times)]
