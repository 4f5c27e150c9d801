"""Adding many labels at once, from a list, a file, another project or a built-in taxonomy."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from django.db import transaction

from annotations.errors import Refusal
from annotations.models import Definition, Label, Project
from annotations.taxonomy import definitions, event_types
from annotations.taxonomy.built_in import BUILT_IN, FLAGGED_NAMES
from annotations.taxonomy.editing import lock_taxonomy
from annotations.taxonomy.lookup import MAX_LABELS, Taxonomy
from annotations.taxonomy.paths import LabelPath, path_key, prefixes, title

MOST_SPELLING_CHECKS = 200
_NUMBER = re.compile(r"^\d+(\.\d+)*[.)]?\s+|^(\d+\.)+(?=\D)")


@dataclass(frozen=True)
class Entry:
    """A label, or a phase or task that has labels under it."""

    path: LabelPath
    texts: dict[str, str] = field(default_factory=dict)  # of its definition
    settings: dict[str, Any] = field(default_factory=dict)  # its colour and flags
    is_label: bool = False  # even with others under it


@dataclass
class Offer:
    entries: list[Entry] = field(default_factory=list)
    event_types: dict[str, dict[str, Any]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    built_in: str = ""

    @classmethod
    def of_built_in(cls, name: str) -> Self:
        return cls([Entry(path, is_label=True) for path in BUILT_IN[name].paths], built_in=name)

    @classmethod
    def of_project(cls, project: Project) -> Self:
        """Never its examples, which are its patients' video."""
        taxonomy, entries = Taxonomy(project), []
        defined = definitions.shown(taxonomy)
        for path, label in taxonomy.tree.items():
            texts = {name: getattr(defined.get(path), name, "") for name in Definition.TEXTS}
            settings = {name: getattr(label, name) for name in ("colour", *FLAGGED_NAMES)} if label else {}
            entries.append(Entry(path, texts, settings, is_label=label is not None))
        types = {
            each.name: {"kind": each.kind, "colour": each.colour, "adverse_event": each.adverse_event}
            for each in taxonomy.event_types.values()
        }
        return cls(entries, types, built_in=project.built_in_taxonomy)


@dataclass
class Outcome:
    added: list[LabelPath] = field(default_factory=list)
    present: list[LabelPath] = field(default_factory=list)
    defined: list[LabelPath] = field(default_factory=list)
    event_types: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@transaction.atomic
def add(project: Project, offer: Offer, *, dry_run: bool = False) -> Outcome:
    """Adds all that the project lacks, or else nothing. What it has is left as it is."""
    taxonomy, outcome = lock_taxonomy(project), Outcome(notes=list(offer.notes))
    if offer.built_in and not taxonomy.project.built_in_taxonomy:  # for the misspellings that it knows
        Project.objects.filter(pk=project.pk).update(built_in_taxonomy=offer.built_in)
        taxonomy = lock_taxonomy(project)
    known = {_unnumbered(path): path for path in taxonomy.tree}
    entries = [(each.path if each.is_label else _as_known(each.path, known), each) for each in offer.entries]
    parents = {path_key(above) for path, _ in entries for above in prefixes(path[:-1])}
    parents.update(path_key(above) for path in taxonomy.tree for above in prefixes(path[:-1]))
    labels = [
        (path, each)
        for path, each in entries
        if each.is_label or parents.isdisjoint(map(path_key, (path, taxonomy.placed(path))))
    ]
    _add_labels(taxonomy, labels, outcome)
    for path, entry in entries:
        if any(entry.texts.values()):
            label = taxonomy.find(path)
            _define(project, tuple(label.path) if label else taxonomy.placed(path), entry.texts, outcome)
    for name, fields in offer.event_types.items():
        if not event_types.find(taxonomy, name):
            outcome.event_types.append(event_types.add(taxonomy, name, **fields).name)
    outcome.notes, outcome.defined = list(dict.fromkeys(outcome.notes)), list(dict.fromkeys(outcome.defined))
    transaction.set_rollback(dry_run)
    return outcome


def _add_labels(taxonomy: Taxonomy, entries: list[tuple[LabelPath, Entry]], outcome: Outcome) -> None:
    new = {path_key(path): path for path, _ in entries if not taxonomy.find(path)}
    if len(taxonomy.labels) + len(new) > MAX_LABELS:
        raise Refusal(f"A project can have at most {MAX_LABELS:,} labels, so {len(new):,} more do not fit.")
    for path in list(new.values())[:MOST_SPELLING_CHECKS]:
        outcome.notes += [f"“{name}” is new, but looks like “{old}”." for name, old in taxonomy.near_duplicates(path)]
    seen: set[Label] = set()
    for path, entry in entries:
        if not (label := taxonomy.find(path)):
            label = taxonomy.add(path, **entry.settings)
            outcome.added.append(tuple(label.path))
        elif label not in seen:
            outcome.present.append(tuple(label.path))
        if label.key != path_key(path):
            outcome.notes.append(f"“{title(path)}” stands for “{title(label.path)}” in this project.")
        seen.add(label)


def _define(project: Project, path: LabelPath, texts: dict[str, str], outcome: Outcome) -> None:
    definition = definitions.of(project, path)
    for name, written in texts.items():
        if (text := definitions.tidy(written)) and not getattr(definition, name):
            setattr(definition, name, text)
            definition.save()
            outcome.defined.append(path)
        elif text and text != getattr(definition, name):
            outcome.notes.append(f"“{title(path)}” keeps the definition that it has, and does not take “{text}”.")


def _as_known(path: LabelPath, known: dict[str, LabelPath]) -> LabelPath:
    """A list's numbering is dropped as it is read, but an import may have kept the same numbers in the names."""
    for above in reversed(prefixes(path)):
        if found := known.get(path_key(above)):
            return (*found, *path[len(above) :])
    return path


def _unnumbered(path: Sequence[str]) -> str:
    return path_key([_NUMBER.sub("", name) for name in path])
