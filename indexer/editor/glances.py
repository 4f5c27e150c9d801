"""Answers about upper levels. Like the timeline, they are shared by everyone who works on the case."""

from collections.abc import Sequence

from django.db import transaction

from annotations import review
from annotations.models import Case, Status, User
from annotations.taxonomy.lookup import Taxonomy
from indexer.editor.answers import Answer, fitted
from indexer.models import Glance, Video


def of(case: Case, user: User) -> list[Answer]:
    """The oldest first, without those about a replaced video. While a case is read blind, each has only their own."""
    hashes = _hashes(case)
    rows = Glance.objects.filter(part__case=case).order_by("pk")
    if case.status == Status.BLIND:
        rows = rows.filter(user=user)
    return [
        Answer(*row)
        for sha256, *row in rows.values_list("sha256", "part", "start_us", "end_us", "label", "level")
        if sha256 == hashes.get(row[0], "")
    ]


@transaction.atomic
def keep(case: Case, user: User, screen: str, glances: Sequence[Answer], replacements_seen: int | None = None) -> None:
    """In place of what this person said on that screen before. So a repeat does no harm, and no answers undo it."""
    review.lock_at_videos(case, replacements_seen)
    hashes = _hashes(case)
    Glance.objects.filter(part__case=case, user=user, screen=screen).delete()
    Glance.objects.bulk_create(
        Glance(
            part_id=each.part,
            sha256=hashes.get(each.part, ""),
            start_us=each.start_us,
            end_us=each.end_us,
            label_id=each.label,
            level=each.level,
            user=user,
            screen=screen,
        )
        for each in fitted(glances, case.layout(), Taxonomy(case.project))
    )


def _hashes(case: Case) -> dict[int, str]:
    return dict(Video.objects.filter(part__case=case).values_list("part", "sha256"))
