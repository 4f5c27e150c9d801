"""What an address asks of a search."""

from dataclasses import dataclass, field
from typing import Any

from rest_framework import serializers

from annotations.taxonomy.built_in import FLAGGED_NAMES
from indexer.library.filters import CaseFilter, CaseFilterOptions, Seconds
from indexer.library.label_table import LEVEL_KEYS


@dataclass(frozen=True)
class Query:
    q: str = ""
    cases: CaseFilter = field(default_factory=CaseFilter)
    names: dict[int, str] = field(default_factory=dict)  # by level
    then: dict[int, str] = field(default_factory=dict)
    event: str | None = None
    during_event: str | None = None
    then_event: str | None = None
    within: int | None = None
    shortest: int | None = None
    longest: int | None = None
    flag: str | None = None
    comment: str | None = None
    checked: str | None = None

    @property
    def names_a_subject(self) -> bool:
        return bool(self.names or self.event or self.flag)

    @property
    def is_about_stretches(self) -> bool:
        """Whether it asks anything that a whole case or a comment has no answer to."""
        lengths = self.shortest is not None or self.longest is not None
        around = self.then or self.then_event or self.during_event or self.comment
        return bool(lengths or around or self.checked in ("yes", "no"))


class TypedWords(serializers.Serializer[Any]):
    q = serializers.CharField(
        required=False, allow_blank=True, max_length=300, help_text="Words of a label, event, comment, tag or case."
    )


class SearchOptions(TypedWords, CaseFilterOptions):
    event = serializers.CharField(required=False, max_length=300, help_text="With a label, only those during it.")
    during_event = serializers.CharField(required=False, max_length=300, help_text="Only what overlaps such an event.")
    then_event = serializers.CharField(required=False, max_length=300, help_text="An event that must follow.")
    within = Seconds(required=False, help_text="How soon what follows must begin. Without it, it must be next.")
    shortest = Seconds(required=False)
    longest = Seconds(required=False)
    flag = serializers.ChoiceField(list(FLAGGED_NAMES), required=False)
    comment = serializers.CharField(required=False, max_length=200, help_text="Text in a comment on the stretch.")
    checked = serializers.ChoiceField(
        ["yes", "no", "case"], required=False, help_text="By a person. `case`: only in reviewed cases."
    )

    def get_fields(self) -> dict[str, serializers.Field[Any, Any, Any, Any]]:
        keys = [*LEVEL_KEYS, *(f"then_{key}" for key in LEVEL_KEYS)]
        return {key: serializers.CharField(required=False, max_length=300) for key in keys} | super().get_fields()

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        names, then = (
            {level: attrs.pop(prefix + key) for level, key in enumerate(LEVEL_KEYS) if prefix + key in attrs}
            for prefix in ("", "then_")
        )
        return {"names": names, "then": then, **super().validate(attrs)}
