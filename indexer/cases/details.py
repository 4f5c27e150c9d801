"""Who operated, when, and a case's tags and fields."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, Self, TypeVar

from django.core.exceptions import PermissionDenied
from django.db import transaction

from annotations.errors import Conflict, Refusal
from annotations.models import Case, CaseField, FieldValue, Project, Tag
from indexer.cases import field_values
from indexer.storage import locks

MAX_LENGTH = 100
MAX_TAGS = 30
YEARS = range(1900, 2101)

T = TypeVar("T")


@dataclass(frozen=True)
class Details:
    surgeon: str
    operated_on: date | None
    tags: tuple[str, ...]
    fields: Mapping[str, str] = field(default_factory=dict)  # by key, and only those that are filled in

    @classmethod
    def typed(cls, surgeon: str, operated_on: date | None, tags: str) -> Self:
        """From text as a person typed it, with commas or semicolons between the tags."""
        surgeon, names = tidy(surgeon), tuple(name for each in re.split(r"[,;\n]", tags) if (name := tidy(each)))
        for text in (surgeon, *names):
            if len(text) > MAX_LENGTH or any(unicodedata.category(each) in ("Cc", "Cs") for each in text):
                raise Refusal(f"{text[:40]!r} is not a name or tag of up to {MAX_LENGTH} printable characters.")
        if len(names) > MAX_TAGS:
            raise Refusal(f"A case can have at most {MAX_TAGS} tags.")
        if operated_on and operated_on.year not in YEARS:
            raise Refusal(f"{operated_on} is not between the years {YEARS[0]} and {YEARS[-1]}.")
        return cls(surgeon, operated_on, names)


def details_of(case: Case) -> Details:
    """As the viewer may see them."""
    filled_in = {CaseField(pk=value.field_id).key: value.text for value in case.field_values.all()}
    return Details(case.shown_surgeon, case.operated_on, tuple(tag.name for tag in case.tags.all()), filled_in)


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def lock(project: Project) -> None:
    """Keeps other writers off the details of all its cases, which share their spellings, until the transaction ends."""
    locks.until_commit(f"details-{project.pk}")


@transaction.atomic
def edit(case: Case, typed: Mapping[str, Any], was: Mapping[str, Any]) -> None:
    """Changes some details. `was` holds them as the person last saw them, so that others' changes since are kept."""
    lock(case.project)
    case.lock()
    stored = replace(details_of(case), surgeon=case.surgeon)
    if case.shown_surgeon != case.surgeon:
        # The same answer for a right guess as for a wrong one. An empty name is what this person was shown.
        if typed.get("surgeon"):
            raise PermissionDenied(
                "Nothing was saved, because this case has a surgeon already. An admin can change it."
            )
        typed, was = ({**each, "surgeon": case.surgeon} for each in (typed, was))
    built_in: dict[str, Any] = {
        "surgeon": stored.surgeon,
        "operated_on": stored.operated_on,
        "tags": ",".join(stored.tags),
    }
    seen = Details.typed(**{name: was.get(name, value) for name, value in built_in.items()})
    wanted = Details.typed(**{name: {**was, **typed}.get(name, value) for name, value in built_in.items()})
    merged = Details.typed(
        _merged_value("surgeon", seen.surgeon, wanted.surgeon, stored.surgeon),
        _merged_value("date", seen.operated_on, wanted.operated_on, stored.operated_on),
        ",".join(_merged_tags(seen.tags, wanted.tags, stored.tags)),
    )
    typed_fields = {key: text for key, text in typed.items() if key not in built_in}
    _respell(case.project, stored, merged)
    save(case.project, {case: replace(merged, fields=_merged_fields(case.project, typed_fields, was, stored.fields))})


def _merged_fields(
    project: Project, typed: Mapping[str, str], was: Mapping[str, str], stored: Mapping[str, str]
) -> dict[str, str]:
    known, merged = {each.key: each for each in project.case_fields.all()}, dict(stored)
    for key, text in typed.items():
        if key not in known:
            raise Refusal("Nothing was saved, because one of these case fields no longer exists. Reload the page.")
        held = stored.get(key, "")
        merged[key] = _merged_value(
            known[key].name, was.get(key, held), field_values.spelled(known[key], tidy(text)), held
        )
    return {key: text for key, text in merged.items() if text}


def _merged_value(name: str, seen: T, wanted: T, stored: T) -> T:
    if wanted == seen:
        return stored
    if stored not in (seen, wanted):
        change = f"changed the {name} to {stored}" if stored else f"removed the {name}"
        raise Conflict(f"Someone has just {change}, so nothing was saved. Save again to replace that with yours.")
    return wanted


def _merged_tags(seen: Sequence[str], wanted: Sequence[str], stored: Sequence[str]) -> list[str]:
    removed = {name.lower() for name in seen if name not in wanted}
    kept = [name for name in stored if name.lower() not in removed]
    added = [name for name in wanted if name not in seen]
    return list(dict.fromkeys(map(_Spellings(kept).of, [*kept, *added])))


def _respell(project: Project, old: Details, new: Details) -> None:
    """A change of letter case alone is a correction, which holds for every case."""
    if old.surgeon != new.surgeon and old.surgeon.lower() == new.surgeon.lower():
        project.cases.filter(surgeon=old.surgeon).update(surgeon=new.surgeon)
    spellings = _Spellings(new.tags)
    for name in old.tags:
        if (spelling := spellings.of(name)) != name:
            Tag.objects.filter(case__project=project, name=name).update(name=spelling)


def save(project: Project, changes: Mapping[Case, Details]) -> None:
    """Under `lock`. A surgeon or tag takes the letter case of other cases, so that statistics count it as one."""
    others = project.cases.exclude(pk__in=[case.pk for case in changes])
    known_surgeons = _Spellings(others.order_by().values_list("surgeon", flat=True).distinct())
    known_tags = _Spellings(Tag.objects.filter(case__in=others).values_list("name", flat=True).distinct())
    for case, details in changes.items():
        case.surgeon, case.operated_on = known_surgeons.of(details.surgeon), details.operated_on
    Case.objects.bulk_update(changes, ["surgeon", "operated_on"], batch_size=200)
    for name in project.memberships.exclude(operates_as="").values_list("operates_as", flat=True):
        if (spelling := known_surgeons.of(name)) != name:
            project.memberships.filter(operates_as=name).update(operates_as=spelling)
    Tag.objects.filter(case__in=changes).delete()
    Tag.objects.bulk_create(
        Tag(case=case, name=name) for case, details in changes.items() for name in set(map(known_tags.of, details.tags))
    )
    fields = {each.key: each for each in project.case_fields.all()}
    FieldValue.objects.filter(case__in=changes).delete()
    FieldValue.objects.bulk_create(
        field_values.row(case, fields[key], text)
        for case, details in changes.items()
        for key, text in details.fields.items()
    )


class _Spellings:
    def __init__(self, known: Iterable[str]) -> None:
        self._known = {text.lower(): text for text in known}

    def of(self, text: str) -> str:
        return self._known.setdefault(text.lower(), text)
