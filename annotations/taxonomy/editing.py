"""Changes to a project's taxonomy."""

from django.db import transaction

from annotations.errors import Conflict, Refusal
from annotations.models import Example, Label, Project
from annotations.taxonomy import definitions
from annotations.taxonomy.built_in import BUILT_IN
from annotations.taxonomy.lookup import Taxonomy, spelled_like
from annotations.taxonomy.paths import LabelPath, name_key, parse_path, path_key, starts_with


def lock_taxonomy(project: Project) -> Taxonomy:
    """The taxonomy, kept from other writers until the transaction ends."""
    return Taxonomy(Project.objects.select_for_update(no_key=True).get(pk=project.pk))


@transaction.atomic
def adopt_built_in(project: Project, name: str) -> None:
    project.built_in_taxonomy = name
    project.save(update_fields=["built_in_taxonomy"])
    taxonomy = lock_taxonomy(project)
    for path in BUILT_IN[name].paths:
        if not taxonomy.find(path):
            taxonomy.add(path)


@transaction.atomic
def add_label(project: Project, text: str) -> Label:
    taxonomy, path = lock_taxonomy(project), parse_path(text)
    if existing := taxonomy.find(path):
        raise Refusal(f"“{text}” already means the label “{existing}”.")
    return taxonomy.add(path, follow_renamings=False)


@transaction.atomic
def change_label(label: Label, **fields: str | bool) -> None:
    """Sets its colour or flags, and nothing else."""
    lock_taxonomy(label.project)
    label.refresh_from_db()
    if label.alias_of:
        raise Conflict(f"“{label}” has become part of “{label.alias_of}”. Change that label instead.")
    for name, value in fields.items():
        setattr(label, name, value)
    label.save(update_fields=fields)


def labels_named(taxonomy: Taxonomy, text: str) -> list[Label]:
    """A label, or all those of a phase or task."""
    if labels := taxonomy.under(parse_path(text)):
        return labels
    raise Refusal(f"No label is or starts with “{text}”.")


def node_named(taxonomy: Taxonomy, text: str) -> LabelPath:
    """A label, phase or task, as the project spells it."""
    return tuple(labels_named(taxonomy, text)[0].path[: len(parse_path(text))])


def definition_named(taxonomy: Taxonomy, text: str) -> definitions.Shown:
    path = node_named(taxonomy, text)
    return definitions.shown(taxonomy).get(path, definitions.Shown(path))


@transaction.atomic
def define(
    project: Project, name: str, texts: dict[str, str], seen: dict[str, str], *, remove_example: bool = False
) -> None:
    """Changes only these texts. `seen` holds what the caller took them to say."""
    definition = definitions.of(project, node_named(lock_taxonomy(project), name))
    for field, text in texts.items():
        held = getattr(definition, field)
        if held.split() not in (seen.get(field, held).split(), text.split()):
            raise Conflict(f"Nothing was saved, because someone has just written “{held}”. Save again to replace that.")
        setattr(definition, field, definitions.tidy(text))
    definition.save()
    if remove_example:
        Example.objects.filter(definition=definition).delete()


@transaction.atomic
def reorder(project: Project, name: str, beside: str, *, after: bool) -> None:
    """Puts a label, phase or task next to another. Naming the neighbour keeps a stale page from undoing anything."""
    taxonomy = lock_taxonomy(project)
    path, neighbour = node_named(taxonomy, name), node_named(taxonomy, beside)
    if path[:-1] != neighbour[:-1] or path == neighbour:
        raise Refusal(f"“{name}” can only go beside another under the same parent. To change its parent, rename it.")
    moving = [label for label in taxonomy.ordered if starts_with(label.path, path)]
    rest = [label for label in taxonomy.ordered if not starts_with(label.path, path)]
    places = [place for place, label in enumerate(rest) if starts_with(label.path, neighbour)]
    at = places[-1] + 1 if after else places[0]
    _number([*rest[:at], *moving, *rest[at:]])


def _number(labels: list[Label]) -> None:
    moved = [(place, label) for place, label in enumerate(labels) if label.position != place]
    for place, label in moved:
        label.position = place
    Label.objects.bulk_update([label for _, label in moved], ["position"], batch_size=200)


@transaction.atomic
def rename(project: Project, old: str, new: str, *, merge: bool = False) -> int:
    """Renames a label, or a phase or task with everything under it. Returns how many labels changed.

    The old names stay as aliases, so old exports still import. Merging cannot be undone, so it must be asked for.
    """
    taxonomy, old_path, new_path = lock_taxonomy(project), parse_path(old), parse_path(new)
    moving = labels_named(taxonomy, old)
    if old_path == new_path:
        old_path = tuple(moving[0].path[: len(old_path)])
    for level, (before, after) in enumerate(zip(old_path, new_path, strict=False)):
        if before != after and name_key(before) == name_key(after):
            _respell(taxonomy, level, after)
    if path_key(old_path) != path_key(new_path):
        _move(taxonomy, moving, old_path, new_path, merge=merge)
    return len(moving)


def _respell(taxonomy: Taxonomy, level: int, name: str) -> None:
    """In every label, since a name has one spelling on its level."""
    for label in taxonomy.labels.values():
        if starts_with(label.path[level:], [name]):
            label.path[level] = name
            label.save(update_fields=["path"])


def _move(taxonomy: Taxonomy, moving: list[Label], old_path: LabelPath, new_path: LabelPath, *, merge: bool) -> None:
    project = taxonomy.project
    staying = {label.key: label for label in taxonomy.labels.values() if label not in moving}
    new_path = spelled_like(staying.values(), new_path)
    if not merge and any(starts_with(label.path, new_path) for label in staying.values()):
        old, new = ".".join(old_path), ".".join(new_path)
        raise Refusal(f"“{new}” exists already. Choose to merge if “{old}” should become part of it.")
    if merge or path_key(old_path[:-1]) != path_key(new_path[:-1]):  # or its new parent would jump to where it was
        _number(sorted(taxonomy.ordered, key=lambda label: label.key not in staying))
    former = {label.key: (label.path, label) for label in moving}
    project.labels.filter(pk__in=[label.pk for label in moving]).update(key="")

    for label in moving:
        path = parse_path(".".join([*new_path, *label.path[len(old_path) :]]))
        if target := staying.get(path_key(path)):
            _merge(label, target)
        elif (owner := taxonomy.find(path)) and owner != label:
            raise Refusal(f"“{'.'.join(path)}” stands for “{owner}” in old exports, so it cannot name another label.")
        else:
            label.path, label.key = list(path), path_key(path)
            project.labels.filter(key=label.key).update(key="")
            label.save()
    for key, (former_path, label) in former.items():
        project.labels.get_or_create(key=key, defaults={"path": former_path, "alias_of": label.alias_of or label})
    project.renamings.create(old_path=old_path, new_path=new_path)
    definitions.follow(project, old_path, new_path)


def _merge(label: Label, target: Label) -> None:
    """The target keeps its own flags."""
    if label.out_of_body and not target.out_of_body:
        raise Refusal(
            f"“{label}” is out of body and “{target}” is not, so merging would uncover hidden video. "
            "First flag both as out of body, or neither."
        )
    label.aliases.update(alias_of=target)
    label.alias_of = target
    label.save()
