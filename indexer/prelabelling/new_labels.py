"""An imported model's labels and event types, which the project takes on only when the model becomes active."""

from dataclasses import dataclass
from typing import Any

from django.template.defaultfilters import pluralize

from annotations.taxonomy import event_types
from annotations.taxonomy.editing import lock_taxonomy
from annotations.taxonomy.lookup import Taxonomy
from annotations.taxonomy.paths import LEVEL_NAMES, parse_path
from indexer.features.learnable import can_be_learned
from indexer.models import ModelVersion


@dataclass(frozen=True)
class Additions:
    """What making a model active would add to its project."""

    labels: list[str]
    levels: list[str]
    event_types: list[str]

    def __bool__(self) -> bool:
        return bool(self.labels or self.event_types)

    def __str__(self) -> str:
        counts = {"label": len(self.labels), "event type": len(self.event_types)}
        return " and ".join(f"{count} {noun}{pluralize(count)}" for noun, count in counts.items() if count)


def additions(version: ModelVersion, taxonomy: Taxonomy) -> Additions:
    paths = [path for path in map(parse_path, version.waiting_labels) if not taxonomy.find(path)]
    levels = LEVEL_NAMES[len(taxonomy.levels) : max(map(len, paths), default=0)]
    names = [name for name in version.waiting_event_types if not event_types.find(taxonomy, name)]
    return Additions([".".join(path) for path in paths], list(levels), names)


def present_labels(version: ModelVersion, taxonomy: Taxonomy) -> list[int | None]:
    """Today's label for each of a model's outputs, or None for one that the project lacks."""
    if not version.waiting_labels:
        return [taxonomy.resolve(label_id) for label_id in version.label_ids]
    return [label.pk if (label := taxonomy.find(parse_path(text))) else None for text in version.waiting_labels]


def present_event_types(version: ModelVersion, taxonomy: Taxonomy) -> list[int | None]:
    """Today's type for each of a model's events, or None if the project has no range of that name."""
    found = [event_types.find(taxonomy, name) for name in version.waiting_event_types]
    found += [taxonomy.event_types.get(type_id) for type_id in version.event_type_ids]
    return [each.pk if each and can_be_learned(each) else None for each in found]


def named_event_scores(version: ModelVersion, taxonomy: Taxonomy) -> list[dict[str, Any]]:
    """Under today's names. A type that the project lacks keeps the name that it had."""
    rows = zip(version.event_scores, present_event_types(version, taxonomy), strict=True)
    return [row | {"name": taxonomy.event_types[type_id].name} if type_id else row for row, type_id in rows]


def adopt(version: ModelVersion) -> None:
    if version.waiting_labels:
        taxonomy, paths = lock_taxonomy(version.project), map(parse_path, version.waiting_labels)
        version.label_ids = [(taxonomy.find(path) or taxonomy.add(path)).pk for path in paths]
        version.waiting_labels = []
        for name in version.waiting_event_types:
            if not event_types.find(taxonomy, name):
                event_types.add(taxonomy, name)
        version.event_type_ids = present_event_types(version, taxonomy)
        version.save(update_fields=["label_ids", "waiting_labels", "event_type_ids"])
