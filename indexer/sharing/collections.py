"""Clips kept in order, for teaching."""

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet

from annotations.errors import Conflict, Refusal
from annotations.models import Project, Role, User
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

    A collection that holds the same stretch under the same title stays as it is.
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
    if collection.clips.filter(**same).exists():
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


@transaction.atomic
def move(clip: Clip, position: int, was: int | None = None) -> None:
    """To this place, counted from 0. `was` is the place where the person last saw it."""
    order = list(Collection.objects.select_for_update(of=["self"]).get(clips=clip).clips.all())
    clip.refresh_from_db()  # it may have been removed during the wait
    if was is not None and order.index(clip) not in (was, position):
        raise Conflict("Someone has just changed the order of this collection. Reload the page to see it.")
    order.remove(clip)
    order.insert(position, clip)
    for place, each in enumerate(order):
        each.position = place
    Clip.objects.bulk_update(order, ["position"])
