"""Defining a project's case fields. No change here loses a value unless it says that it means to."""

import re
from collections.abc import Mapping
from itertools import chain
from typing import Any

from django.db import transaction
from django.template.defaultfilters import pluralize

from annotations.errors import Conflict, Refusal
from annotations.models import CaseField, Project
from annotations.names import is_one_line
from indexer.cases import details, sheet_columns
from indexer.cases.details import MAX_LENGTH, tidy

Kind = CaseField.Kind

MAX_FIELDS = 30
MAX_CHOICES = 100


def split_choices(typed: str) -> list[str]:
    return [choice for each in re.split(r"[,;\n]", typed) if (choice := tidy(each))]


@transaction.atomic
def add(project: Project, **definition: Any) -> CaseField:
    details.lock(project)
    if project.case_fields.count() >= MAX_FIELDS:
        raise Refusal(f"A project can have at most {MAX_FIELDS} case fields.")
    return _save(CaseField(project=project, **definition))


@transaction.atomic
def change(field: CaseField, wanted: Mapping[str, Any], was: Mapping[str, Any]) -> None:
    """`was` holds what the person took the field to be."""
    _lock(field)
    if wanted.get("kind", field.kind) != field.kind:
        raise Refusal("A field's kind cannot be changed. Add another field.")
    if any(name in was and getattr(field, name) not in (was[name], value) for name, value in wanted.items()):
        raise Conflict(f"Someone has just changed {field}, so nothing was saved. Look at it, and change it again.")
    for name, value in wanted.items():
        setattr(field, name, value)
    _save(field)
    if field.kind != Kind.NUMBER and (lost := field.values.exclude(text__in=field.options).first()):
        remedy = "Rename that choice, or change" if field.kind == Kind.CHOICE else "Change"
        raise Refusal(f"“{lost}” is in use in {_cases(field.values.filter(text=lost).count())}. {remedy} them first.")


@transaction.atomic
def rename_choice(field: CaseField, old: str, new: str, *, merge: bool = False) -> None:
    """Its cases follow it."""
    _lock(field)
    if old not in field.choices:
        raise Conflict(f"“{old[:40]}” is not one of the choices for {field}. Someone may have just renamed it.")
    if len(names := split_choices(new)) != 1:
        raise Refusal("A choice needs a name, without commas or semicolons.")
    other = next((each for each in field.choices if each != old and each.casefold() == names[0].casefold()), None)
    if other and not merge:
        raise Refusal(f"“{other}” is a choice already. Ask for a merge if the two are the same. That cannot be undone.")
    field.choices = [names[0] if each == old else each for each in field.choices if not (other and each == old)]
    _save(field)
    field.values.filter(text=old).update(text=other or names[0])


@transaction.atomic
def delete(field: CaseField, values_seen: int) -> None:
    _lock(field)
    if (count := field.values.count()) > values_seen:
        raise Conflict(f"Nothing was deleted. {field} is filled in for {_cases(count)}, and those values would go too.")
    field.delete()


def _lock(field: CaseField) -> None:
    details.lock(field.project)
    field.refresh_from_db()


def _save(field: CaseField) -> CaseField:
    field.name = tidy(field.name)
    if not (key := sheet_columns.letters(field.name)) or not is_one_line(field.name):
        raise Refusal("A field's name needs a letter or a digit, and only printable characters.")
    others = field.project.case_fields.exclude(pk=field.pk)
    if key in chain(*sheet_columns.Columns(others).names.values()):
        raise Refusal(f"Cases have a detail like “{field}” already. Choose another name.")
    if field.kind == Kind.CHOICE:
        _check_choices(field.choices)
    else:
        field.choices = []
    if field.kind == Kind.RATING and field.lowest >= field.highest:
        raise Refusal("A rating's highest value must be above its lowest.")
    field.save()
    return field


def _check_choices(choices: list[str]) -> None:
    if not 0 < len(choices) <= MAX_CHOICES:
        raise Refusal(f"Give from 1 to {MAX_CHOICES} choices, with commas between them.")
    folded = [choice.casefold() for choice in choices]
    for choice in choices:
        if len(choice) > MAX_LENGTH or not is_one_line(choice):
            raise Refusal(f"{choice[:40]!r} is not a choice of up to {MAX_LENGTH} printable characters.")
        if folded.count(choice.casefold()) > 1:
            raise Refusal(f"“{choice}” is there twice.")


def _cases(count: int) -> str:
    return f"{count:,} case{pluralize(count)}"
