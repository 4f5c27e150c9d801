"""Deleting generators. A collage generator holds real frames, so it is not left on disk once it is withdrawn."""

from collections.abc import Iterable

from django.db import transaction

from annotations.models import Case
from indexer.forecasting.generated_frames import files_of
from indexer.forecasting.generators import is_outdated
from indexer.models import PreviewGenerator
from indexer.storage import removal

COLLAGES = PreviewGenerator.objects.filter(kind=PreviewGenerator.Kind.COLLAGE)


@transaction.atomic
def discard(generators: Iterable[PreviewGenerator]) -> None:
    """With their projects' pictures, which show parts of their frames."""
    for generator in generators:
        if PreviewGenerator.objects.filter(pk=generator.pk).delete()[0]:  # unless another process was first
            removal.discard(generator.folder, *files_of(generator.project.jobs.all()))


def discard_withdrawn() -> None:
    if withdrawn := [each for each in COLLAGES.select_related("project") if is_outdated(each)]:
        discard(withdrawn)


def holding_frames_of(case: Case) -> list[PreviewGenerator]:
    return list(COLLAGES.filter(training_revisions__timeline__case=case).distinct())
