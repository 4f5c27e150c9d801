"""What an address asks of the library. Pages and the API read it with the same serializers."""

import math
import re
from dataclasses import asdict, dataclass
from datetime import date
from typing import Any, Self
from urllib.parse import urlencode

from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils.formats import date_format
from rest_framework import serializers

from annotations import viewer
from annotations.errors import Refusal
from annotations.formats.tables import cells
from annotations.models import Case, CaseField, FieldValue, Project, Status, Tag
from annotations.segments import SECOND

MAX_SECONDS = 10**7
SECONDS_ADVICE = f"Give a number of seconds from 0 to {MAX_SECONDS:,}."
MOMENT_ADVICE = "Write a time as 1:05, as 1:02:03 or as a number of seconds."
MAX_ID = 2**63 - 1
FIELD_FILTER = re.compile(r"(field_[0-9]{1,18})(_min|_max|)")


def require_surgeon(project: Project, name: str) -> None:
    """The same answer whether or not anyone has this name."""
    if not viewer.sees_surgeon(project.pk, name):
        raise PermissionDenied("A surgeon's cases and figures are for that surgeon and the project's admins.")


@dataclass(frozen=True)
class FieldCondition:
    values: QuerySet[FieldValue]  # those that meet it
    phrase: str

    @classmethod
    def of(cls, known: dict[str, CaseField], name: str, value: str) -> Self:
        """An old link that names what is gone is refused, since it would seem to show that no case has it."""
        key, bound = FIELD_FILTER.findall(name)[0]
        if not (field := known.get(key)):
            raise Refusal("This address filters by a case field that no longer exists. Choose the filters again.")
        if field.kind == CaseField.Kind.CHOICE:
            if bound or not (same := [each for each in field.choices if each.casefold() == value.casefold()]):
                raise Refusal(f"“{value[:40]}” is not one of the choices for {field}. It may have been renamed.")
            return cls(field.values.filter(text=same[0]), f"with {field} “{same[0]}”")
        if not isinstance(number := cells.time(value), float) or "," in value:
            raise Refusal(f"{field} is a number such as 12.5, which “{value[:40]}” is not.")
        lookup, words = {"": ("exact", ""), "_min": ("gte", "at least "), "_max": ("lte", "at most ")}[bound]
        return cls(field.values.filter(Q((f"number__{lookup}", number))), f"with {field} {words}{number:.15g}")


@dataclass(frozen=True)
class CaseFilter:
    surgeon: str | None = None
    tag: str | None = None
    since: date | None = None
    until: date | None = None
    status: str | None = None
    case: int | None = None
    fields: tuple[tuple[str, str], ...] = ()  # as in the address, such as ("field_3_min", "2")

    @property
    def parameters(self) -> dict[str, Any]:
        """The same again, for an address."""
        built_in = asdict(self)
        return dict(built_in.pop("fields")) | built_in

    def describe(self, project: Project) -> str:
        """To follow "Only cases"; empty if nothing is filtered."""
        phrases = [
            self.case and f"named {project.cases.filter(pk=self.case).first() or 'in the address'}",
            self.surgeon and f"by {self.surgeon}",
            self.tag and f"tagged “{self.tag}”",
            self.since and f"operated on or after {date_format(self.since, 'j F Y')}",
            self.until and f"operated on or before {date_format(self.until, 'j F Y')}",
            self.status and f"with the status “{Status(self.status).label}”",
            *(condition.phrase for condition in self._conditions(project)),
        ]
        return ", ".join(phrase for phrase in phrases if phrase)

    def apply(self, project: Project) -> QuerySet[Case]:
        if self.surgeon is not None:
            require_surgeon(project, self.surgeon)
        lookups = {
            "surgeon__iexact": self.surgeon,
            "pk__in": self.tag and Tag.objects.filter(name__iexact=self.tag).values("case"),
            "operated_on__gte": self.since,
            "operated_on__lte": self.until,
            "status": self.status,
            "pk": self.case,
        }
        found = project.cases.filter(*(Q((name, value)) for name, value in lookups.items() if value is not None))
        return found.filter(*(Q(pk__in=each.values.values("case")) for each in self._conditions(project)))

    def _conditions(self, project: Project) -> list[FieldCondition]:
        known = {field.key: field for field in project.case_fields.all()} if self.fields else {}
        return [FieldCondition.of(known, name, value) for name, value in self.fields]


class Seconds(serializers.FloatField):
    """Seconds in an address, and microseconds from there on."""

    def to_internal_value(self, data: Any) -> int:
        seconds = super().to_internal_value(data)
        if not (math.isfinite(seconds) and 0 <= seconds <= MAX_SECONDS):
            raise serializers.ValidationError(SECONDS_ADVICE)
        return round(seconds * SECOND)


class Moment(Seconds):
    """Also as people type it, such as 1:05.5, 1:02:03 or 2 min 5 s."""

    def to_internal_value(self, data: Any) -> int:
        match isinstance(data, str) and len(data) <= 40 and cells.time(data.strip().replace(",", ".")):
            case cells.Clock(seconds, False) | float(seconds):
                return super().to_internal_value(seconds)
        if isinstance(data, str):
            raise serializers.ValidationError(MOMENT_ADVICE)
        return super().to_internal_value(data)


class CaseFilterOptions(serializers.Serializer[Any]):
    surgeon = serializers.CharField(required=False, max_length=100, help_text="403 unless you may see this name.")
    tag = serializers.CharField(required=False, max_length=100)
    since = serializers.DateField(required=False, help_text="Operated on or after this day.")
    until = serializers.DateField(required=False, help_text="Operated on or before this day.")
    status = serializers.ChoiceField(Status.choices, required=False)
    case = serializers.IntegerField(required=False, min_value=1, max_value=MAX_ID)

    def get_fields(self) -> dict[str, serializers.Field[Any, Any, Any, Any]]:
        """Each project has its own case fields, so these are taken from the address and checked when applied."""
        given = filter(FIELD_FILTER.fullmatch, getattr(self, "initial_data", ()))
        return super().get_fields() | {name: serializers.CharField(required=False, max_length=100) for name in given}

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        own = {name: attrs.pop(name) for name in CaseFilterOptions._declared_fields if name in attrs}
        fields = tuple((name, attrs.pop(name)) for name in sorted(attrs) if FIELD_FILTER.fullmatch(name))
        return {"cases": CaseFilter(**own, fields=fields), **attrs}


class StretchOptions(serializers.Serializer[Any]):
    start = Moment(help_text="In seconds of case time, or as m:ss.")
    end = Moment()


def read(options: type[serializers.Serializer[Any]], given: Any) -> dict[str, Any]:
    serializer = options(data=given)
    if not serializer.is_valid():
        raise Refusal(" ".join(_explain(name, given.get(name), serializer.fields[name]) for name in serializer.errors))
    return dict(serializer.validated_data)


def _explain(name: str, value: str | None, field: serializers.Field[Any, Any, Any, Any]) -> str:
    """For someone who sees the page, and not the API reference."""
    if not value:
        return f"The address does not give “{name}”."
    advice = {
        Seconds: SECONDS_ADVICE,
        Moment: MOMENT_ADVICE,
        serializers.DateField: "Write a date as 2024-12-31.",
        serializers.CharField: "It is too long, or is not text.",
    }
    known = (advice[kind] for kind in type(field).__mro__ if kind in advice)
    return f"“{value[:40]}” cannot be used for “{name}”. {next(known, 'Choose it again on this page.')}"


@dataclass(frozen=True)
class SearchLinks:
    """Addresses of searches within the same cases."""

    address: str
    base: dict[str, Any]

    @classmethod
    def among(cls, project: Project, cases: CaseFilter, **more: Any) -> Self:
        return cls(reverse("search", args=[project.pk]), cases.parameters | more)

    def __call__(self, **more: Any) -> str:
        given = {name: value for name, value in (self.base | more).items() if value is not None}
        return f"{self.address}?{urlencode(given)}"
