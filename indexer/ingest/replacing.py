"""Giving a part another video, and putting the earlier one back. Its labels stay as they are throughout."""

from collections.abc import Iterator

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotations import detection, review, timelines
from annotations.formats.label_studio.file_names import match_key
from annotations.models import Case, Part, User
from annotations.segments import SECOND, clock
from indexer.ingest import parts
from indexer.media.sources import require_intact
from indexer.models import LogEntry, Prelabel, ReplacedVideo, Video
from indexer.storage import removal


def replace(part: Part, video: Video) -> None:
    """The video that the part had can be put back."""
    part.replaced_videos.create(**part.video.facts)
    part.former_videos.create(sha256=part.video.sha256)
    supersede(part, video)
    timelines.forget_out_of_body_checks(part)
    _delete(part.replaced_videos.filter(sha256=video.sha256))


def supersede(part: Part, video: Video) -> None:
    """What a model saw in the old video no longer holds."""
    parts.release_files([part.video], part.case)
    Video.objects.filter(part=part).delete()
    parts.attach(part, video)
    detection.forget(part)
    for prelabel in Prelabel.objects.filter(revision__timeline__case=part.case):
        removal.discard(prelabel.evidence_file)
        prelabel.delete()


def review_afresh(case: Case) -> None:
    """After a replacement, unless that has brought back the very video that was reviewed."""
    timelines.reopen(case, timelines.VIDEO_REPLACED)
    review.resume(case)


def differences(part: Part, name: str, video: Video) -> Iterator[str]:
    """What tells a wrong file from the right one, for whoever is about to make it a part's video."""
    was_us, now_us = part.duration_us, video.info["duration_us"]
    yield f"{name} ({clock(now_us)}) takes the place of the video of {part} ({clock(was_us)})."
    if abs(now_us - was_us) > SECOND:
        yield "Their lengths differ. Labels keep their times, so it must be the same recording from the same start."
    for other in part.case.parts.exclude(pk=part.pk):
        if match_key(other.name) == match_key(name):
            yield f"The file is named like another part, {other}."
    yield "Labels that were imported or approved with another video train no model until the case is approved."
    yield f"The earlier video can be put back on the Parts page for {ReplacedVideo.KEPT_FOR.days} days."


@transaction.atomic
def put_back(earlier: ReplacedVideo, user: User) -> None:
    case = earlier.part.case
    part = parts.locked_parts(case, user)[earlier.part_id]
    earlier.refresh_from_db()
    require_intact(earlier)
    replace(part, Video(**earlier.facts))
    review_afresh(case)
    parts.follow_up(case, user)


@transaction.atomic
def discard(earlier: ReplacedVideo, user: User) -> None:
    part = earlier.part
    parts.locked_parts(part.case, user)
    earlier.refresh_from_db()
    text = f"An earlier video of the part {part.name} of the case {part.case.name}."
    part.case.project.log.create(user=user, kind=LogEntry.Kind.DELETED, text=text)
    _delete(part.replaced_videos.filter(pk=earlier.pk))


def discard_expired() -> None:
    _delete(ReplacedVideo.objects.filter(replaced_at__lt=timezone.now() - ReplacedVideo.KEPT_FOR))


def _delete(rows: QuerySet[ReplacedVideo]) -> None:
    if found := list(rows):
        with transaction.atomic():
            removal.release(found)
            rows.filter(pk__in=[each.pk for each in found]).delete()
