"""Finding, adding and changing a project's event types."""

import unicodedata
from typing import Any

from django.db import transaction

from annotations.errors import Refusal
from annotations.models import EventType, Reading, Revision, Status
from annotations.models.events import KEYS
from annotations.names import is_one_line
from annotations.taxonomy.built_in import FLAGGED_NAMES
from annotations.taxonomy.colours import HUES
from annotations.taxonomy.editing import lock_taxonomy
from annotations.taxonomy.lookup import Taxonomy
from annotations.taxonomy.paths import name_key

MAX_TYPES = 100
MAX_NAME_LENGTH = 100


def find(taxonomy: Taxonomy, name: str) -> EventType | None:
    """By its name or a former one, in any letter case and spacing."""
    key = name_key(unicodedata.normalize("NFC", name))
    types = taxonomy.event_types.values()
    return next((each for each in types if key in map(name_key, [each.name, *each.former_names])), None)


def add(taxonomy: Taxonomy, name: str, kind: str = EventType.Kind.RANGE, **fields: Any) -> EventType:
    """Give it a locked taxonomy. What `fields` leaves out is chosen: a free key, the next colour, and the flag."""
    types = taxonomy.event_types
    name = _free_name(taxonomy, name)
    if len(types) >= MAX_TYPES:
        raise Refusal(f"A project can have at most {MAX_TYPES} event types; “{name}” would be one more.")
    free_keys = [key for key in KEYS if key not in {each.key for each in types.values()}]
    chosen = {
        "key": min(free_keys, key=lambda key: key[-1] != name[0].upper(), default=""),
        "colour": min(HUES, key=[each.colour for each in types.values()].count),
        "adverse_event": name_key(name) in map(name_key, FLAGGED_NAMES["adverse_event"]),
    }
    event_type = EventType(project=taxonomy.project, name=name, kind=kind, **chosen | fields)
    _save(event_type, taxonomy)
    types[event_type.pk] = event_type
    return event_type


@transaction.atomic
def change(event_type: EventType, **fields: Any) -> None:
    """A former name is kept, so that old exports still import."""
    taxonomy = lock_taxonomy(event_type.project)
    event_type.refresh_from_db()
    if fields.pop("kind", event_type.kind) != event_type.kind:
        raise Refusal(f"“{event_type}” stays a {event_type.kind}. Add another event type instead.")
    name = _free_name(taxonomy, fields.pop("name", event_type.name), own=event_type)
    if name != event_type.name:
        _refuse_if_built_in(event_type, "renamed")
        known = dict.fromkeys([*event_type.former_names, event_type.name])
        event_type.name, event_type.former_names = name, [each for each in known if name_key(each) != name_key(name)]
    for field, value in fields.items():
        setattr(event_type, field, value)
    _save(event_type, taxonomy)


@transaction.atomic
def delete(event_type: EventType) -> None:
    """Only while no current or trusted revision has one that a person made or approved. The rest do without it."""
    _refuse_if_built_in(event_type, "deleted")
    cases = lock_taxonomy(event_type.project).project.cases.select_for_update().order_by("pk")
    pairs = list(cases.values_list("current_revision", "trusted_revision"))
    trusted = {pk for _, pk in pairs}
    in_use = Revision.objects.filter(pk__in=trusted | {pk for pk, _ in pairs})
    for revision in in_use.select_related("timeline__case").iterator():
        pk, name, rows = revision.pk, revision.timeline.case.name, revision.event_rows
        if any(type_id == event_type.pk and (pk in trusted or confidence is None) for *_, type_id, confidence in rows):
            raise Refusal(
                f"“{event_type}” cannot be deleted, because it is marked in {name}. "
                "Remove it there first, and approve that case again if it was approved or imported."
            )
    readings = Reading.objects.filter(case__project=event_type.project, case__status=Status.BLIND)
    private = Revision.with_private.filter(pk__in=readings.values("revision"))
    if any((event_type.pk, None) == tuple(row[3:]) for revision in private for row in revision.event_rows):
        raise Refusal(f"“{event_type}” cannot be deleted, because it is marked in a blind reading.")
    event_type.delete()


def _free_name(taxonomy: Taxonomy, text: str, own: EventType | None = None) -> str:
    name = " ".join(unicodedata.normalize("NFC", text).split())
    if not name or len(name) > MAX_NAME_LENGTH or not is_one_line(name):
        raise Refusal(f"An event type needs a name of 1 to {MAX_NAME_LENGTH} characters of text, not {text[:40]!a}.")
    if (existing := find(taxonomy, name)) and existing != own:
        raise Refusal(f"“{name}” already means the event type “{existing}”.")
    return name


def _save(event_type: EventType, taxonomy: Taxonomy) -> None:
    for other in taxonomy.event_types.values():
        if event_type.key and other.key == event_type.key and other != event_type:
            raise Refusal(f"The key {other.key} is taken by “{other}”.")
    event_type.save()


def _refuse_if_built_in(event_type: EventType, deed: str) -> None:
    if event_type.out_of_body:
        raise Refusal(f"“{event_type}” decides what video is hidden, so it cannot be {deed}.")
