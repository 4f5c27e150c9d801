"""Clips kept in order, for teaching."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet

from annotations.errors import Conflict, Refusal
from annotations.models import Project, Role, User
from annotations.segments import timecode
from indexer.library.clips import new_clip
from indexer.models import Clip, Collection
from indexer.storage import locks

MAX_CLIPS = 200


def changeable_by(project: Project, user: User) -> QuerySet[Collection]:
    return project.collections.all() if project.grants(user, Role.ADMIN) else project.collections.filter(owner=user)


def may_change(collection: Collection, user: User) -> bool:
    return changeable_by(collection.project, user).contains(collection)


def require_change(collection: Collection, user: User) -> None:
    if not may_change(collection, user):
        raise PermissionDenied("Only its owner, or an admin, may change a collection.")


@transaction.atomic
def add_clip(clip: Clip, user: User, collection_id: int, name: str) -> Collection:
    """Adds it to the end of a collection of its project; without an id, to the user's collection of this name.

    If the collection holds the same stretch under the same title, that clip only takes any lead-in that is given.
    """
    collections = clip.case.project.collections
    if name and not collection_id:
        locks.until_commit(f"collections-of-{user.pk}")
        collection_id = (
            collections.filter(owner=user, name=name).first() or collections.create(owner=user, name=name)
        ).pk
    if not (collection := collections.select_for_update().filter(pk=collection_id).first()):
        raise Refusal("Choose one of this project's collections, or give a name for a new one.")
    require_change(collection, user)
    same = {field: getattr(clip, field) for field in ("part_id", "start_us", "duration_us", "title")}
    if held := collection.clips.filter(**same):
        if clip.lead_in_us:
            held.update(lead_in_us=clip.lead_in_us)
        return collection
    positions = list(collection.clips.values_list("position", flat=True))
    if len(positions) >= MAX_CLIPS:
        raise Refusal(f"A collection holds at most {MAX_CLIPS} clips.")
    clip.collection, clip.position = collection, max(positions, default=-1) + 1
    clip.save()
    return collection


@transaction.atomic
def rename(collection: Collection, name: str, was: str | None = None) -> None:
    """`was` is the name that the person last saw."""
    collection.refresh_from_db(from_queryset=Collection.objects.select_for_update())
    if was is not None and collection.name not in (was, name):
        raise Conflict(f"Someone has just renamed this collection “{collection}”. Reload the page to rename it again.")
    collection.name = name
    collection.save(update_fields=["name"])


def as_typed(clip: Clip) -> dict[str, str]:
    """What a person can change of a clip, as a page shows it."""
    return {name: _shown(value) for name, value in _editable(clip).items()}


@transaction.atomic
def edit(clip: Clip, changes: dict[str, Any], was: dict[str, Any]) -> None:
    """Changes any of `title`, `start`, `end` and `lead_in`. `was` holds the values that the person last saw."""
    _lock(clip)
    held = _editable(clip)
    for name in changes.keys() & was.keys():
        if (now := _shown(held[name])) not in (_shown(was[name]), _shown(changes[name])):
            raise Conflict(
                f"Someone has just changed this clip's {name.replace('_', '-')} to “{now}”, so nothing was saved. "
                "Save again to replace that with yours."
            )
    wanted = held | changes
    if changes.keys() & {"start", "end"}:
        trimmed = new_clip(clip.case, wanted["start"], wanted["end"])
        clip.part_id, clip.start_us, clip.duration_us = trimmed.part_id, trimmed.start_us, trimmed.duration_us
    clip.title, clip.lead_in_us = wanted["title"], wanted["lead_in"]
    clip.save(update_fields=["part", "start_us", "duration_us", "title", "lead_in_us"])


@transaction.atomic
def move(clip: Clip, position: int, was: int | None = None) -> None:
    """To this place, counted from 0. `was` is the place where the person last saw it."""
    order = list(_lock(clip).clips.all())
    if was is not None and order.index(clip) not in (was, position):
        raise Conflict("Someone has just changed the order of this collection. Reload the page to see it.")
    order.remove(clip)
    order.insert(position, clip)
    for place, each in enumerate(order):
        each.position = place
    Clip.objects.bulk_update(order, ["position"])


@transaction.atomic
def move_after(clip: Clip, other_id: int | None) -> None:
    """Or to the front. Unlike a place, a neighbour still means the same once other clips have been moved or added."""
    places = [None, *_lock(clip).clips.exclude(pk=clip.pk).values_list("pk", flat=True)]
    if other_id not in places:
        raise Conflict("The clip that this was to follow is no longer in the collection, so nothing was moved.")
    move(clip, places.index(other_id))


def _lock(clip: Clip) -> Collection:
    collection = Collection.objects.select_for_update(of=["self"]).get(clips=clip)
    clip.refresh_from_db()  # it may have been changed or removed during the wait
    return collection


def _editable(clip: Clip) -> dict[str, Any]:
    start_us, end_us = clip.in_case_time()
    return {"title": clip.title, "start": start_us, "end": end_us, "lead_in": clip.lead_in_us}


def _shown(value: str | int) -> str:
    return value if isinstance(value, str) else timecode(value)
