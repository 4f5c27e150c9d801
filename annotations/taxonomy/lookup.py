"""A project's labels and event types, loaded once, with the ways to find a label."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import cached_property
from itertools import dropwhile
from typing import Any

from annotations.errors import Refusal
from annotations.models import EventType, Label, Project, Renaming
from annotations.taxonomy.built_in import BUILT_IN, FLAGGED_NAMES
from annotations.taxonomy.colours import colours_by_label
from annotations.taxonomy.paths import LEVEL_NAMES, MAX_LEVELS, LabelPath, name_key, path_key, prefixes, starts_with

MAX_LABELS = 2000


class Taxonomy:
    """`labels` is in the order of creation, which colours and models go by. People see the order of `tree`."""

    def __init__(self, project: Project) -> None:
        self.project = project
        rows = list(project.labels.all())
        self.labels = {label.pk: label for label in rows if label.alias_of_id is None}
        self.merged = {label.pk: label.alias_of_id for label in rows if label.alias_of_id is not None}
        self._by_key = {label.key: self.labels[self.resolve(label.pk)] for label in rows if label.key}
        built_in = BUILT_IN.get(project.built_in_taxonomy)
        misspellings = built_in.misspellings if built_in else {}
        self._corrections = {name_key(wrong): right for wrong, right in misspellings.items()}
        for label in self.labels.values() if misspellings else ():  # an import may have come before the built-in
            self._by_key.setdefault(path_key(self._corrected(label.path)), label)

    @property
    def tree(self) -> dict[LabelPath, Label | None]:
        """Each phase, task and label, with a parent before its children. The value is None if it is not a label."""
        labels = sorted(self.labels.values(), key=lambda label: (label.position is None, label.position or 0))
        paths = dict.fromkeys(above for label in labels for above in prefixes(label.path))
        ranks, own = {path: rank for rank, path in enumerate(paths)}, {tuple(label.path): label for label in labels}
        return {path: own.get(path) for path in sorted(paths, key=lambda path: [ranks[up] for up in prefixes(path)])}

    @property
    def ordered(self) -> list[Label]:
        return [label for label in self.tree.values() if label]

    @property
    def levels(self) -> list[str]:
        return list(LEVEL_NAMES[: max((len(label.path) for label in self.labels.values()), default=1)])

    @cached_property
    def colours(self) -> dict[int, list[str]]:
        return colours_by_label(self.labels.values())

    @cached_property
    def event_types(self) -> dict[int, EventType]:
        return {event_type.pk: event_type for event_type in self.project.event_types.all()}

    def resolve(self, label_id: int) -> int:
        """The label that now stands for one that a revision or a model names."""
        return self.merged.get(label_id, label_id)

    def find(self, path: LabelPath) -> Label | None:
        corrected = self._corrected(path)
        return (
            self._by_key.get(path_key(path))
            or self._by_key.get(path_key(corrected))
            or self._by_key.get(path_key(self.placed(path)))
            or self._by_key.get(path_key(_renamed(corrected, self._renamings)))
        )

    def under(self, prefix: Sequence[str]) -> list[Label]:
        """The labels that are this path, or start with it."""
        return [label for label in self.labels.values() if starts_with(label.path, prefix)]

    def add(self, path: LabelPath, *, follow_renamings: bool = True, **settings: Any) -> Label:
        """Stores a path that `find` does not know."""
        if len(self.labels) >= MAX_LABELS:
            raise Refusal(f"A project can have at most {MAX_LABELS:,} labels; “{'.'.join(path)}” would be one more.")
        placed = self.placed(path) if follow_renamings else self._corrected(path)
        if len(placed) > MAX_LEVELS:
            raise Refusal(f"“{'.'.join(path)}” would be “{'.'.join(placed)}”, which has more than {MAX_LEVELS} levels.")
        keys = set(map(name_key, (*path, *placed)))
        path = spelled_like(self.labels.values(), placed)
        flags = {flag: not keys.isdisjoint(map(name_key, names)) for flag, names in FLAGGED_NAMES.items()}
        label = self.project.labels.create(path=list(path), key=path_key(path), **flags | settings)
        self.labels[label.pk] = self._by_key[label.key] = label
        return label

    def near_duplicates(self, path: LabelPath) -> list[tuple[str, str]]:
        """Pairs of a new name in the path and a known one, on the same level, that it may be a misspelling of."""
        pairs = []
        for level, name in enumerate(self.placed(path)):
            known, key = _names_at(self.labels.values(), level), name_key(name)
            if key not in known:
                as_long = [other for other in known if abs(len(other) - len(key)) <= 2]
                pairs += [(name, known[other]) for other in get_close_matches(key, as_long, n=1, cutoff=0.88)]
        return pairs

    def _corrected(self, path: Sequence[str]) -> LabelPath:
        return tuple(self._corrections.get(name_key(name), name) for name in path)

    def placed(self, path: LabelPath) -> LabelPath:
        """Where a new label belongs: under the successor of a former name, unless that name is in use again."""
        path = self._corrected(path)

        def leaves_it(renaming: Renaming) -> bool:
            return not starts_with(path, renaming.old_path) or bool(self.under(renaming.old_path))

        return _renamed(path, dropwhile(leaves_it, self._renamings))

    @cached_property
    def _renamings(self) -> list[Renaming]:
        return list(self.project.renamings.all())


def _renamed(path: LabelPath, renamings: Iterable[Renaming]) -> LabelPath:
    for renaming in renamings:
        if starts_with(path, renaming.old_path):
            path = (*renaming.new_path, *path[len(renaming.old_path) :])
    return path


def spelled_like(labels: Iterable[Label], path: LabelPath) -> LabelPath:
    """The path with each name in the case and spacing that the labels already use on its level."""
    labels = list(labels)
    return tuple(_names_at(labels, level).get(name_key(name), name) for level, name in enumerate(path))


def _names_at(labels: Iterable[Label], level: int) -> dict[str, str]:
    names = dict.fromkeys(label.path[level] for label in labels if level < len(label.path))
    return {name_key(name): name for name in names}
