"""A taxonomy as arrays, so that millions of segments can be looked up in it at once."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from itertools import cycle

import numpy as np
from django.utils.text import slugify
from numpy.typing import NDArray

from annotations.errors import Refusal
from annotations.taxonomy import event_types
from annotations.taxonomy.built_in import FLAGGED_NAMES
from annotations.taxonomy.colours import HUES
from annotations.taxonomy.lookup import Taxonomy
from annotations.taxonomy.paths import LEVEL_NAMES, name_key, title

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

# What each level is called in an address.
LEVEL_KEYS = [slugify(name).replace("-", "_") for name in LEVEL_NAMES]
ABSENT = -1
_PALETTE = [hue + opacity for opacity in ("", "80") for hue in HUES]


class LabelTable:
    """Labels are numbered from 0, in the taxonomy's order. Among them, the event types' numbers follow the last."""

    def __init__(self, taxonomy: Taxonomy) -> None:
        self.taxonomy, self.levels = taxonomy, taxonomy.levels
        self.labels = labels = taxonomy.ordered
        numbers = {label.pk: number for number, label in enumerate(labels)}
        ids = sorted([*taxonomy.labels, *taxonomy.merged])
        self._ids = np.array(ids, dtype=np.int64)
        self._numbers = np.array([numbers[taxonomy.resolve(pk)] for pk in ids], dtype=np.int64)
        self.flags = {flag: np.array([getattr(each, flag) for each in labels], dtype=bool) for flag in FLAGGED_NAMES}

        depths = range(len(self.levels))
        # A node is a place in the tree. A name, such as the action "Bleeding", can occur at many nodes.
        self.node = [_numbered([tuple(label.path[: level + 1]) for label in labels]) for level in depths]
        own = [[label.path[level] if level < len(label.path) else None for label in labels] for level in depths]
        self.name = [_numbered(names) for names in own]
        self.names = [[name for name in dict.fromkeys(names) if name is not None] for names in own]

        self.event_types = types = [each for _, each in sorted(taxonomy.event_types.items())]
        self._type_ids = np.array([each.pk for each in types], dtype=np.int64)
        self.event_flags = {
            flag: np.array([getattr(each, flag, False) for each in types], dtype=bool) for flag in FLAGGED_NAMES
        }
        flags = [each.tolist() for each in (*self.flags.values(), *self.event_flags.values())]
        lanes = [(each.pk, each.name, each.colour) for each in types]
        self.signature = (ids, self._numbers.tolist(), own, flags, taxonomy.colours, lanes)

    def knows(self, ids: Ints) -> Mask:
        return np.isin(ids, self._ids)

    def numbers(self, ids: Ints) -> Ints:
        return self._numbers[np.searchsorted(self._ids, ids)]

    def knows_type(self, ids: Ints) -> Mask:
        return np.isin(ids, self._type_ids)

    def type_numbers(self, ids: Ints) -> Ints:
        """Places in `event_types`."""
        return np.searchsorted(self._type_ids, ids)

    def type_named(self, name: str) -> Mask:
        if not (found := event_types.find(self.taxonomy, name)):
            raise Refusal(f"This project has no event named “{name}”.")
        return np.equal(self._type_ids, found.pk)

    def matching(self, names: Mapping[int, str]) -> Mask:
        """The labels that have these names on these levels."""
        found = np.ones(len(self.labels), dtype=bool)
        for level, name in names.items():
            known = [name_key(each) for each in self.names[level]] if level < len(self.levels) else []
            if name_key(name) not in known:
                raise Refusal(f"This project has no {LEVEL_NAMES[level].lower()} named “{name}”.")
            found &= self.name[level] == known.index(name_key(name))
        return found

    def by_name(self, per_label: Floats, level: int) -> Floats:
        """Adds up the columns of the labels that share a name on this level."""
        return np.asarray(per_label @ (self.name[level][:, None] == np.arange(len(self.names[level]))))

    def path(self, number: int, level: int) -> list[str]:
        """A label's names down to this level, or an event type's one name."""
        if number >= len(self.labels):
            return [self.event_types[number - len(self.labels)].name]
        return list(self.labels[number].path[: level + 1])

    def title(self, number: int, level: int) -> str:
        return title(self.path(number, level))

    @cached_property
    def colours(self) -> list[list[str]]:
        """For each level and name: the editor's, unless names recur under several parents, as actions do."""
        found = []
        for level, names in enumerate(self.names):
            colours: dict[str, str] = {}
            for label in self.taxonomy.labels.values():  # as they were made, so that reordering changes no colour
                if level < len(label.path):
                    colours.setdefault(label.path[level], self.taxonomy.colours[label.pk][level])
            if len(np.unique(self.node[level][self.name[level] != ABSENT])) > len(names):
                colours = dict(zip(colours, cycle(_PALETTE), strict=False))
            found.append([colours[name] for name in names])
        return found

    def legend(self, level: int) -> dict[str, str]:
        return dict(zip(self.names[level], self.colours[level], strict=True))

    @property
    def level_choices(self) -> list[tuple[str, str]]:
        return list(zip(LEVEL_KEYS, self.levels, strict=False))

    def level(self, key: str) -> int:
        """The level with this key, or the last if the taxonomy is not that deep."""
        return min(LEVEL_KEYS.index(key), len(self.levels) - 1)


def _numbered(values: Sequence[Hashable]) -> Ints:
    seen: dict[Hashable, int] = {}
    return np.array([ABSENT if each is None else seen.setdefault(each, len(seen)) for each in values], dtype=np.int64)
