"""What an address asks of a search."""

from dataclasses import dataclass, field
from typing import Any

from rest_framework import serializers

from annotations.errors import Refusal
from annotations.taxonomy.built_in import FLAGGED_NAMES
from indexer.library.filters import CaseFilter, CaseFilterOptions, Seconds
from indexer.library.label_table import LEVEL_KEYS


@dataclass(frozen=True)
class Query:
    cases: CaseFilter = field(default_factory=CaseFilter)
    names: dict[int, str] = field(default_factory=dict)  # by level
    then: dict[int, str] = field(default_factory=dict)
    within: int | None = None
    shortest: int | None = None
    longest: int | None = None
    flag: str | None = None
    comment: str | None = None
    checked: str | None = None


class SearchOptions(CaseFilterOptions):
    within = Seconds(required=False, help_text="How soon the `then_` label must begin. Without it, it must be next.")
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
        if "within" in attrs and not then:
            raise Refusal("“Within” needs a label that follows. Choose one, or leave it empty.")
        return {"names": names, "then": then, **super().validate(attrs)}
