"""A case's history as people remember it: by sitting, and not by each of its hundreds of autosaves."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import QuerySet

from annotations.models import Case, Revision, Timeline

LONGEST_PAUSE = timedelta(minutes=30)


class Save(NamedTuple):
    pk: int
    parent_id: int | None
    author_id: int | None
    created_at: datetime
    note: str


@dataclass(frozen=True)
class Sitting:
    saves: list[Save]  # the oldest first


def of(case: Case, revisions: QuerySet[Revision]) -> list[Sitting]:
    """The newest first. A revision with a note stands alone, and one that was reviewed ends its sitting."""
    reviewed = set(case.review_events.values_list("revision", flat=True))
    sittings, open_by_timeline = list[Sitting](), dict[int, Sitting]()
    for timeline, kind, *fields in revisions.order_by("pk").values_list("timeline", "timeline__kind", *Save._fields):
        save, sitting = Save(*fields), open_by_timeline.pop(timeline, None)
        if not (sitting and _continues(sitting.saves[-1], save)):
            sittings.append(sitting := Sitting([]))
        sitting.saves.append(save)
        if kind in (Timeline.Kind.EDITED, Timeline.Kind.READING) and not save.note and save.pk not in reviewed:
            open_by_timeline[timeline] = sitting
    return sorted(sittings, key=lambda sitting: -sitting.saves[-1].pk)


def _continues(last: Save, save: Save) -> bool:
    is_next = save.parent_id == last.pk and save.author_id == last.author_id and not save.note
    return is_next and save.created_at - last.created_at <= LONGEST_PAUSE
