"""A stretch of a case: as a clip to keep, and as a card to show."""

from dataclasses import dataclass
from functools import cached_property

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


def new_clip(case: Case, start_us: int, end_us: int, title: str = "") -> Clip:
    """Not saved yet."""
    spans = spans_between(case.layout(), start_us, end_us)
    duration_us = sum(span.duration_us for span in spans)
    return Clip(part_id=spans[0].part, start_us=spans[0].start_us, duration_us=duration_us, title=title[:200])


def stretch_card(case: Case, start: int, end: int) -> Card:
    return _card(new_clip(case, start, end), table_of([case], LabelTable(Taxonomy(case.project))))


def cards(project: Project, clips: QuerySet[Clip]) -> dict[Clip, Card]:
    clips = clips.select_related("part__case").prefetch_related("part__case__parts")
    table = table_of((clip.case for clip in clips), LabelTable(Taxonomy(project)))
    return {clip: _card(clip, table) for clip in clips}


def _card(clip: Clip, table: TimelineTable) -> Card:
    """A clip without a title takes that of its main label."""
    case, layout = clip.case, clip.case.layout()
    start_us = layout.offsets[clip.part_id] + clip.start_us
    end_us = min(start_us + clip.duration_us, layout.duration_us)
    label, checked = table.describe(table.row(case.pk), start_us, end_us)
    return Card(case.pk, str(case), start_us, end_us, clip.title or label, checked)
