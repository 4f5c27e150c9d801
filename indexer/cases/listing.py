"""Which cases the case list shows, and in what order."""

from typing import Any

from django.db.models import Case as Switch
from django.db.models import CharField, F, OuterRef, Q, QuerySet, Subquery, Sum, Value, When
from django.db.models.functions import Cast, Concat, Lower, LPad, NullIf
from rest_framework import serializers

from annotations import dealing, viewer
from annotations.models import Case, Part, Project, Reading, Status, User, people_of
from indexer.library.filters import CaseFilter, CaseFilterOptions

NOBODY = "nobody"
_PARTS = Part.objects.filter(case=OuterRef("pk")).order_by().values("case")
SORT_KEYS: dict[str, Any] = {
    "name": Lower("sorted_name"),
    "arrived": F("created_at"),
    "operated": F("operated_on"),
    "surgeon": NullIf(Lower("sorted_surgeon"), Value("")),
    "status": Switch(*(When(status=status, then=place) for place, status in enumerate(Status.values))),
    "length": Subquery(_PARTS.annotate(total=Sum("duration_us")).values("total")),
    "assignee": NullIf(Lower(Concat("assignee__first_name", "assignee__last_name", "assignee__username")), Value("")),
}


class ListOptions(CaseFilterOptions):
    q = serializers.CharField(required=False, max_length=200, help_text="Part of its name.")
    assignee = serializers.RegexField(rf"^([0-9]{{1,9}}|{NOBODY})$", required=False, help_text="An id, or `nobody`.")
    sort = serializers.ChoiceField(
        [sign + key for key in SORT_KEYS for sign in ("", "-")], required=False, help_text="A minus reverses it."
    )


def find(project: Project, cases: CaseFilter, q: str = "", assignee: str = "", sort: str = "name") -> QuerySet[Case]:
    """Neither the order nor what is found tells anything of a name that the viewer may not see."""
    digits, sees_names = Cast("pk", CharField()), viewer.sees_file_names(project.pk)
    padded = Concat(Value("Case #"), LPad(digits, 19, Value("0")))  # so that #9 comes before #10
    hidden = [] if sees_names else [When(private_name=True, then=padded)]
    own = Switch(When(surgeon__iexact=viewer.own_surgeon(project.pk), then="surgeon"))
    found = cases.apply(project).alias(
        number=Concat(Value("Case #"), digits),
        sorted_name=Switch(*hidden, default=F("name")),
        sorted_surgeon=F("surgeon") if viewer.sees_every_surgeon(project.pk) else own,
    )
    if q:
        by_name = Q(name__icontains=q) if sees_names else Q(name__icontains=q, private_name=False)
        found = found.filter(by_name | Q(private_name=True, number__icontains=q))
    if assignee == NOBODY:
        abandoned = Q(status__in=dealing.WAITING) & ~Q(assignee__in=people_of(project))
        found = found.filter(Q(assignee=None) | abandoned).exclude(status=Status.BLIND)
    elif assignee:
        reading = Reading.objects.filter(reader=int(assignee), withdrawn=False).values("case")
        found = found.filter(Q(assignee=int(assignee)) | Q(status=Status.BLIND, pk__in=reading))
    key = SORT_KEYS[sort.removeprefix("-")]
    return found.order_by(key.desc(nulls_last=True) if sort.startswith("-") else key.asc(nulls_last=True), "pk")


def assignees(project: Project) -> QuerySet[User]:
    """Its members, and any site admin who has one of its cases."""
    members, busy = project.memberships.values("user"), project.cases.order_by().values("assignee")
    return User.objects.filter(Q(pk__in=members) | Q(pk__in=busy)).order_by("first_name", "last_name", "username")
