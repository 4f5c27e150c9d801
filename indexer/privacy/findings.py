"""What the detectors have found in each video, and which videos they have yet to see."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
from django.conf import settings
from django.db import transaction
from django.db.models import F, Q, QuerySet

from annotations import detection
from annotations.models import Case, User
from indexer.jobs.kinds import Options
from indexer.jobs.queue import enqueue
from indexer.models import Job, Screening, Video
from indexer.privacy.jobs import SCREEN
from inference.screening.covers import Cover

GLIMPSE_CONFIDENCE = 0.5  # cutting only says yes or no


def unscreened(videos: QuerySet[Video], *, out_of_body_version: int = 1, text_version: int = 1) -> QuerySet[Video]:
    """Those that a detector has yet to see, in at least this version."""
    if settings.GENERATED_VIDEO:
        return videos.none()
    scenes = Q(out_of_body_version__gte=out_of_body_version) | Q(part__case__project__detects_out_of_body=False)
    done = current().filter(Q(generated=True) | (scenes & Q(text_version__gte=text_version)))
    return videos.exclude(pk__in=done.values("pk"))


def current() -> QuerySet[Screening]:
    """Without those of a video that has been replaced."""
    return Screening.objects.filter(sha256=F("part__video__sha256"))


def request(case: Case, user: User | None) -> None:
    """Queues the screening of whatever needs it. Call this whenever a case's videos have changed."""
    Screening.objects.filter(part__case=case).exclude(pk__in=current()).delete()
    if unscreened(Video.objects.filter(part__case=case)).exists() and not prelabels_under_way().filter(case=case):
        enqueue(SCREEN, case.project, Options(), case=case, user=user)


def prelabels_under_way() -> QuerySet[Job]:
    """Screening reads far more frames, so it waits for them. By their stored name, since they build on this package."""
    return Job.objects.filter(kind="prelabel", state__in=Job.UNFINISHED)


def after_prelabel(job: Job) -> None:
    assert job.case
    request(job.case, job.created_by)


@contextmanager
def updating(video: Video) -> Iterator[Screening]:
    """The video's findings, to be changed in the block. They are dropped if the part has another video by now."""
    with transaction.atomic():
        case = Case.objects.select_for_update(of=["self"]).filter(parts=video.pk).first()
        screening = current().filter(pk=video.pk).first() or Screening(part_id=video.pk, sha256=video.sha256)
        yield screening
        if case and Video.objects.filter(pk=video.pk, sha256=video.sha256).exists():
            screening.save()
            glimpses = [(start, end, GLIMPSE_CONFIDENCE) for start, end in screening.glimpses]
            if screening.out_of_body_version or case.project.detects_out_of_body:  # or else it has not looked
                detection.store(screening.part, [*map(tuple, screening.out_of_body), *glimpses])


def covers_of(screening: Screening) -> list[Cover]:
    return msgspec.convert(screening.text + screening.glimpsed_text, list[Cover])


def as_rows(covers: Iterable[Cover]) -> list[dict[str, Any]]:
    return list(msgspec.to_builtins(list(covers), enc_hook=lambda number: number.item()))
