"""An imported model's labels, which the project takes on only when the model becomes active."""

from dataclasses import dataclass

from annotations.taxonomy.editing import lock_taxonomy
from annotations.taxonomy.lookup import Taxonomy
from annotations.taxonomy.paths import LEVEL_NAMES, parse_path
from indexer.models import ModelVersion


@dataclass(frozen=True)
class Additions:
    """What making a model active would add to its project."""

    labels: list[str]
    levels: list[str]

    def __bool__(self) -> bool:
        return bool(self.labels)


def additions(version: ModelVersion, taxonomy: Taxonomy) -> Additions:
    paths = [path for path in map(parse_path, version.waiting_labels) if not taxonomy.find(path)]
    levels = LEVEL_NAMES[len(taxonomy.levels) : max(map(len, paths), default=0)]
    return Additions([".".join(path) for path in paths], list(levels))


def present_labels(version: ModelVersion, taxonomy: Taxonomy) -> list[int | None]:
    """Today's label for each of a model's outputs, or None for one that the project lacks."""
    if not version.waiting_labels:
        return [taxonomy.resolve(label_id) for label_id in version.label_ids]
    return [label.pk if (label := taxonomy.find(parse_path(text))) else None for text in version.waiting_labels]


def adopt(version: ModelVersion) -> None:
    if version.waiting_labels:
        taxonomy, paths = lock_taxonomy(version.project), map(parse_path, version.waiting_labels)
        version.label_ids = [(taxonomy.find(path) or taxonomy.add(path)).pk for path in paths]
        version.waiting_labels = []
        version.save(update_fields=["label_ids", "waiting_labels"])
