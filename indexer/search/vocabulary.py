"""All that the search box can find in a project. It holds only what the viewer may see, so nothing else is probed."""

from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from annotations import viewer
from annotations.models import Case, CaseField, Comment, Project
from indexer.library.filter_forms import case_choices
from indexer.library.label_table import LEVEL_KEYS, LabelTable
from indexer.search.lexicon import Lexicon, words

FLAG_NAMES = {"adverse_event": "Adverse event", "idle": "Idle"}  # out of body is an event type too


class Name(NamedTuple):
    kind: str
    text: str
    parameter: str  # the filter that means the same
    value: str

    @property
    def is_of_cases(self) -> bool:
        return self.parameter not in (*LEVEL_KEYS, "event", "flag")


class Names:
    """Labels from the top level down, then events, flags, the details of cases, and cases."""

    def __init__(self, shared: tuple[Name, ...], cases: tuple[tuple[int, str | None], ...]) -> None:
        """A case that comes with no name is known by its number."""
        self.all = [*shared, *(Name("Case", name or Case(pk=pk).stand_in, "case", str(pk)) for pk, name in cases)]
        self.lexicon = Lexicon([name.text for name in self.all], are_names=True)
        self.kinds = np.array([name.kind.casefold() for name in self.all], dtype=str)
        self.letters = np.array([sum(map(len, words(name.text))) for name in self.all])


class Comments:
    def __init__(self, rows: tuple[tuple[int, int, int, str], ...]) -> None:
        self.texts = [row[3] for row in rows]
        self.places = np.array([row[:3] for row in rows], dtype=np.int64).reshape(-1, 3)  # part, start, duration
        self.lexicon = Lexicon(self.texts, are_names=False)


# The rows are read for each request, and indexed again only if they differ.
_names, _comments = lru_cache(maxsize=32)(Names), lru_cache(maxsize=8)(Comments)


class Vocabulary:
    def __init__(self, labels: LabelTable) -> None:
        self._labels, self._project = labels, labels.taxonomy.project

    @cached_property
    def choices(self) -> dict[str, Any]:
        """The tags, surgeons and fields, which the page's filters list too."""
        return case_choices(self._project)

    @cached_property
    def names(self) -> Names:
        return _names((*_moments(self._labels), *_details(self.choices)), _cases(self._project))

    @cached_property
    def comments(self) -> Comments:
        found = Comment.objects.filter(part__case__project=self._project).order_by()  # none of a blind reader's
        return _comments(tuple(found.values_list("part", "start_us", "duration_us", "text")))


def _moments(labels: LabelTable) -> list[Name]:
    levels = zip(labels.levels, LEVEL_KEYS, labels.names, strict=False)
    flags = [flag for flag in FLAG_NAMES if labels.flags[flag].any() or labels.event_flags[flag].any()]
    return [
        *(Name(kind, name, key, name) for kind, key, names in levels for name in names),
        *(Name("Event", each.name, "event", each.name) for each in labels.event_types),
        *(Name("Flag", FLAG_NAMES[flag], "flag", flag) for flag in flags),
    ]


def _details(choices: dict[str, Any]) -> list[Name]:
    fields = [field for field in choices["case_fields"] if field.kind == CaseField.Kind.CHOICE]
    return [
        *(Name("Tag", name, "tag", name) for name in choices["tags"]),
        *(Name(field.name, choice, field.key, choice) for field in fields for choice in field.choices),
        *(Name("Surgeon", name, "surgeon", name) for name in choices["surgeons"]),
    ]


def _cases(project: Project) -> tuple[tuple[int, str | None], ...]:
    """An admin finds a case that has a private name by that name, and by the number that the others know."""
    named = project.cases if viewer.sees_file_names(project.pk) else project.cases.filter(private_name=False)
    numbered = project.cases.filter(private_name=True).order_by("pk").values_list("pk", flat=True)
    return (*named.values_list("pk", "name"), *((pk, None) for pk in numbered))
