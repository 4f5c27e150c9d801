"""Changes to a case's parts. Labels are kept in the time of their part, so none of these moves any."""

from collections.abc import Iterable, Sequence

from django.core.exceptions import PermissionDenied
from django.db import transaction
from natsort import natsorted, ns

from annotations import timelines
from annotations.errors import Conflict, Refusal
from annotations.formats.label_studio.file_names import match_key
from annotations.models import Case, Part, Role, User
from indexer.exports import archives
from indexer.forecasting import causal
from indexer.media import playback
from indexer.models import LogEntry, Video, VideoFile, video_files
from indexer.prelabelling.versions import queue_prelabels, refresh_guidance
from indexer.privacy import findings
from indexer.sharing import downloads
from indexer.storage import removal

ADMINS_ONLY = "People have labelled this case, so only an admin may change its parts."


def may_change(case: Case, user: User) -> bool:
    return not case.holds_human_work or case.project.grants(user, Role.ADMIN)


@transaction.atomic
def reorder(case: Case, user: User, part_ids: list[int]) -> None:
    parts = locked_parts(case, user)
    if sorted(part_ids) != sorted(parts):
        raise Conflict("The order must name each of the case's parts once. Its parts may have changed.")
    _number(parts[pk] for pk in part_ids)
    follow_up(case, user)


@transaction.atomic
def remove(part: Part, user: User) -> None:
    """Its labels and comments go with it."""
    case = part.case
    parts = locked_parts(case, user)
    if len(parts) == 1:
        raise Refusal("This is the case's only part. Replace its video, or delete the case.")
    text = f"The part {part.name} of the case {case.name}."
    case.project.log.create(user=user, kind=LogEntry.Kind.DELETED, text=text)
    release_files(video_files(part=part), case)
    downloads.discard_all_of(case)
    parts.pop(part.pk).delete()
    _number(parts.values())
    follow_up(case, user)


def attach(part: Part, video: Video) -> None:
    """The part takes its length from the video."""
    if twin := Video.objects.filter(part__case=part.case, sha256=video.sha256).exclude(part=part.pk).first():
        raise Refusal(
            f"{video.path.name} is a copy of {twin}, and would make the case play it twice. Leave out one of them."
        )
    part.duration_us = video.info["duration_us"]
    part.save()
    video.part = part
    video.save()


def arrange(case: Case, earlier: list[Part], names: Sequence[str]) -> None:
    """After an import: as `names` says, or else by name. An order that was set by hand stays, with new parts last."""
    by_hand = [] if earlier == in_natural_order(earlier) else [part.name for part in earlier]
    rank = {match_key(name): index for index, name in enumerate(names or by_hand)}
    _number(sorted(in_natural_order(case.parts.all()), key=lambda part: rank.get(match_key(part.name), len(rank))))
    if earlier and case.parts.count() > len(earlier):
        timelines.reopen(case, "A part was added.")


def in_natural_order(parts: Iterable[Part]) -> list[Part]:
    return natsorted(parts, key=lambda part: match_key(part.name), alg=ns.IGNORECASE)


def follow_up(case: Case, user: User | None, *, prelabel: bool = True) -> None:
    """Pre-labelling reads the source files, so it never waits for the browser's copies."""
    if prelabel:
        queue_prelabels(case.project, [case], user)
        refresh_guidance(case, user)
    playback.request(case, user)
    findings.request(case, user)


def release_files(videos: list[VideoFile], case: Case) -> None:
    """With the case's causal pre-label, and the project's exported data sets, which may hold clips of them."""
    removal.release(videos)
    removal.discard(archives.folder(case.project_id), causal.file_of(case))


def locked_parts(case: Case, user: User) -> dict[int, Part]:
    case.lock()
    if not may_change(case, user):
        raise PermissionDenied(ADMINS_ONLY)
    return {part.pk: part for part in case.parts.all()}


def _number(parts: Iterable[Part]) -> None:
    for position, part in enumerate(parts):
        if part.position != position:
            Part.objects.filter(pk=part.pk).update(position=position)
