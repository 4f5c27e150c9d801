"""Which entries of a log an address asks for. The pages and the API read it alike."""

import re
from datetime import date, datetime, time
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone
from rest_framework import serializers

from annotations.models import Case
from indexer.models import LogEntry


class LogOptions(serializers.Serializer[Any]):
    user = serializers.CharField(required=False, max_length=150, help_text="A username.")
    kind = serializers.ChoiceField(LogEntry.Kind.choices, required=False)
    case = serializers.CharField(required=False, max_length=200, help_text="A case's name, or `Case #` and its id.")
    since = serializers.DateField(required=False, help_text="On or after this day.")
    until = serializers.DateField(required=False, help_text="On or before this day.")


def find(
    project_id: int | None,
    user: str = "",
    kind: str = "",
    case: str = "",
    since: date | None = None,
    until: date | None = None,
) -> QuerySet[LogEntry]:
    """In a project's log, or in the site's."""
    lookups = {
        "user__username": user,
        "kind": kind,
        "created_at__gte": since and _moment(since, time.min),
        "created_at__lte": until and _moment(until, time.max),
    }
    found = LogEntry.objects.filter(*(Q(lookup) for lookup in lookups.items() if lookup[1]), project=project_id)
    return (found.filter(_about(project_id, case)) if case else found).select_related("user")


def _moment(day: date, hour: time) -> datetime:
    """The first and last years are out of range in some time zones."""
    return timezone.make_aware(datetime.combine(min(max(day, date(1970, 1, 1)), date(9000, 1, 1)), hour))


def _about(project_id: int | None, name: str) -> Q:
    """Entries are text, and outlive their cases. The whole name must be there, so that 12 does not find 120 or 12-b."""
    number = re.fullmatch(r"(?:case )?#(\d{1,18})", name, re.IGNORECASE)
    if number and (case := Case.objects.filter(project=project_id or 0, pk=number[1]).first()):
        name = case.name
    elif not (case := Case.objects.filter(project=project_id or 0, name__iexact=name).first()):
        return _mentions(name)
    return _mentions(case.name) | _mentions(case.stand_in)


def _mentions(name: str) -> Q:
    return Q(text__icontains=name, text__iregex=rf"(^|[\s“]){re.escape(name)}($|[,.:;”]($|\s)|\s)")
