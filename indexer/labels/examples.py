"""Choosing the clip that shows what a label means."""

from django.db import transaction

from annotations.errors import Refusal
from annotations.models import Case, Example, Status
from annotations.taxonomy import definitions
from annotations.taxonomy.editing import lock_taxonomy, node_named
from indexer.library.clips import new_clip


@transaction.atomic
def set_example(case: Case, name: str, start_us: int, end_us: int) -> None:
    """In place of any that the label had."""
    path = node_named(lock_taxonomy(case.project), name)
    case.lock()
    if case.status == Status.BLIND:
        raise Refusal("This case is being read blind, and an example would tell its readers the answer.")
    clip = new_clip(case, start_us, end_us)
    Example.objects.update_or_create(
        definition=definitions.of(case.project, path),
        defaults={"part_id": clip.part_id, "start_us": clip.start_us, "duration_us": clip.duration_us},
    )
