"""A stretch of a case: as a clip to keep, and as a card to show."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from django.db.models import QuerySet

from annotations.errors import Refusal
from annotations.formats.spreadsheets import seconds
from annotations.models import Case, Project
from annotations.segments import SECOND, Layout, Span, clock
from annotations.taxonomy.lookup import Taxonomy
from indexer.library.index import table_of
from indexer.library.label_table import LabelTable
from indexer.library.timeline_table import TimelineTable
from indexer.models import Clip

AROUND_A_POINT_US = 5 * SECOND


@dataclass(frozen=True)
class Card:
    case_id: int
    case_name: str
    start_us: int
    end_us: int
    title: str
    checked: bool | None = None
    note: str = ""
    point_us: int | None = None  # for a point, which the card plays with some time on each side
    level: int | None = None  # of the label that it ends with, if that was searched for
    lead_in_us: int = 0

    @property
    def played(self) -> Self:
        """From where its lead-in begins, or else the case."""
        return replace(self, start_us=max(0, self.start_us - self.lead_in_us), lead_in_us=0)

    @property
    def played_lead_in_us(self) -> int:
        return self.start_us - self.played.start_us

    @property
    def duration_us(self) -> int:
        return self.end_us - self.start_us

    @property
    def length(self) -> str:
        short = f"{self.duration_us / SECOND:.1f}\N{NO-BREAK SPACE}s"
        return short if self.duration_us < 60 * SECOND else clock(self.duration_us)

    @property
    def start(self) -> str:
        return seconds(self.start_us)

    @property
    def end(self) -> str:
        return seconds(self.end_us)

    @property
    def middle(self) -> str:
        return seconds(
            (self.start_us + self.end_us) // 2 if self.point_us is None else min(self.point_us, self.end_us - 1)
        )

    @cached_property
    def query(self) -> str:
        return f"start={self.start}&end={self.end}"


def around(point_us: int, duration_us: int) -> tuple[int, int]:
    """The clip that shows a point, in a case of this length."""
    return max(0, point_us - AROUND_A_POINT_US), min(duration_us, point_us + AROUND_A_POINT_US)


def spans_between(layout: Layout, start_us: int, end_us: int) -> list[Span]:
    if end_us <= start_us:
        raise Refusal("A clip must end after it starts.")
    if not (spans := layout.between(start_us, end_us)):
        raise Refusal(f"The clip starts at {clock(start_us)}, and the case ends at {clock(layout.duration_us)}.")
    return spans


def new_clip(case: Case, start_us: int, end_us: int, title: str = "", lead_in_us: int = 0) -> Clip:
    """Not saved yet."""
    spans = spans_between(case.layout(), start_us, end_us)
    duration_us = sum(span.duration_us for span in spans)
    part, start_us = spans[0].part, spans[0].start_us
    return Clip(part_id=part, start_us=start_us, duration_us=duration_us, lead_in_us=lead_in_us, title=title[:200])


def stretch_card(case: Case, start: int, end: int, title: str = "", lead_in: int = 0) -> Card:
    return _card(new_clip(case, start, end, title, lead_in), table_of([case], LabelTable(Taxonomy(case.project))))


def cards(project: Project, clips: QuerySet[Clip]) -> dict[Clip, Card]:
    clips = clips.select_related("part__case").prefetch_related("part__case__parts")
    table = table_of((clip.case for clip in clips), LabelTable(Taxonomy(project)))
    return {clip: _card(clip, table) for clip in clips}


def _card(clip: Clip, table: TimelineTable) -> Card:
    """A clip without a title takes that of its main label."""
    case, (start_us, end_us) = clip.case, clip.in_case_time()
    label, checked = table.describe(table.row(case.pk), start_us, end_us)
    return Card(case.pk, str(case), start_us, end_us, clip.title or label, checked, lead_in_us=clip.lead_in_us)
