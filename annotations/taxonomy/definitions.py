"""What labels mean: their definitions, their rules and their example clips."""

from dataclasses import dataclass

from annotations.errors import Refusal
from annotations.models import Definition, Example, Project, Status
from annotations.taxonomy.lookup import Taxonomy
from annotations.taxonomy.paths import LabelPath, path_key

MAX_TEXT = 2000


@dataclass(frozen=True)
class Stretch:
    """In case time."""

    case: int
    start_us: int
    end_us: int


@dataclass(frozen=True)
class Shown:
    path: LabelPath
    meaning: str = ""
    starts: str = ""
    ends: str = ""
    example: Stretch | None = None


def shown(taxonomy: Taxonomy) -> dict[LabelPath, Shown]:
    """The definitions that say something, in the taxonomy's order."""
    rows = {row.key: row for row in taxonomy.project.definitions.all()}
    examples, found = _examples(taxonomy.project), {}
    for path in taxonomy.tree:
        if (row := rows.get(path_key(path))) and (row.meaning or row.starts or row.ends or row.pk in examples):
            found[path] = Shown(path, row.meaning, row.starts, row.ends, examples.get(row.pk))
    return found


def _examples(project: Project) -> dict[int, Stretch]:
    """An example would tell a blind reader the answer, and one whose video was replaced may show something else."""
    examples = Example.objects.filter(definition__project=project).exclude(part__case__status=Status.BLIND)
    found = {}
    for each in examples.select_related("part__case").prefetch_related("part__case__parts", "part__former_videos"):
        case, layout = each.part.case, each.part.case.layout()
        if not (each.part.former_videos.all() and each.part_id in case.parts_replaced_since(each.chosen_at)):
            start_us = layout.offsets[each.part_id] + each.start_us
            found[each.definition_id] = Stretch(case.pk, start_us, min(start_us + each.duration_us, layout.duration_us))
    return found


def of(project: Project, path: LabelPath) -> Definition:
    """Call this with the taxonomy locked."""
    return project.definitions.get_or_create(key=path_key(path))[0]


def tidy(text: str) -> str:
    if len(text) > MAX_TEXT:
        raise Refusal(f"A definition or a rule can have {MAX_TEXT:,} characters, and “{text[:40]}…” has more.")
    return "\n".join(text.replace("\0", "").strip().splitlines())


def under(project: Project, prefix: LabelPath) -> list[Definition]:
    return [row for row in project.definitions.all() if f"{row.key}.".startswith(f"{path_key(prefix)}.")]


def follow(project: Project, old_path: LabelPath, new_path: LabelPath) -> None:
    """Takes the definitions along with a renaming. Where two meet, the texts of both are kept."""
    old, new = path_key(old_path), path_key(new_path)
    # In this order, none lands on one that has yet to move.
    for row in sorted(under(project, old_path), key=lambda row: len(row.key), reverse=len(new) > len(old)):
        row.key = new + row.key.removeprefix(old)
        if target := project.definitions.filter(key=row.key).first():
            _join(row, target)
        else:
            row.save()


def _join(row: Definition, target: Definition) -> None:
    for name in Definition.TEXTS:
        if (text := getattr(row, name)) not in (kept := getattr(target, name)).split("\n\n"):
            setattr(target, name, f"{kept}\n\n{text}".strip())
    target.save()
    if not hasattr(target, "example"):
        Example.objects.filter(definition=row).update(definition=target)
    row.delete()
