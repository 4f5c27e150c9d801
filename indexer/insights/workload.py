"""Whether a project's team keeps up with its cases."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import chain

from django.db.models import F, Max, OuterRef, Q, QuerySet, Subquery, Sum
from django.utils import timezone

from annotations import readings, review
from annotations.models import Case, Part, Project, Role, Status, User
from annotations.segments import SECOND
from indexer.library.ribbons import percent

WEEKS = 12


@dataclass(frozen=True)
class Week:
    monday: date
    arrived: int
    approved: int
    scale: int

    @property
    def widths(self) -> tuple[str, str]:
        return percent(self.arrived, self.scale), percent(self.approved, self.scale)


@dataclass(frozen=True)
class Load:
    person: User
    to_correct: int
    hours: float  # of the video that is to be corrected
    to_approve: int


def weeks(project: Project) -> list[Week]:
    """Newest first. A case that is approved now counts once, in the week of its last approval."""
    mondays = [_monday(timezone.now()) - timedelta(weeks=back) for back in range(WEEKS)]
    recent = Q(created_at__gte=timezone.make_aware(datetime.combine(mondays[-1], time())))
    arrived = Counter(map(_monday, project.cases.filter(recent).order_by().values_list("created_at", flat=True)))
    approvals = review.standing_approvals().filter(
        recent, case__project=project, case__status=Status.APPROVED, revision=F("case__current_revision")
    )
    approved = Counter(
        _monday(last) for _, last in approvals.order_by().values_list("case").annotate(Max("created_at"))
    )
    scale = max([0, *arrived.values(), *approved.values()])
    return [Week(monday, arrived[monday], approved[monday], scale) for monday in mondays]


def waiting(project: Project) -> QuerySet[Case]:
    """The cases that are not finished, oldest first."""
    return project.cases.exclude(status__in=[Status.APPROVED, Status.IMPORTED]).order_by("created_at", "pk")


def loads(project: Project) -> list[Load]:
    """What each person's own queue holds of this project, the fullest first."""
    cases = project.cases.order_by()
    to_correct = defaultdict(list)
    for person_id, length_us in chain(
        cases.filter(status__in=review.OPEN).values_list("assignee", _length("pk")),
        readings.unfinished().filter(case__project=project).values_list("reader", _length("case")),
    ):
        to_correct[person_id].append(int(length_us or 0))
    roles = dict(project.memberships.values_list("user", "role"))
    people = User.objects.filter(Q(pk__in=roles) | Q(pk__in=to_correct, is_superuser=True), is_active=True)
    found = [
        Load(
            person,
            to_correct=len(to_correct[person.pk]),
            hours=sum(to_correct[person.pk]) / SECOND / 3600,
            to_approve=_to_approve(project, person) if roles.get(person.pk) == Role.SURGEON else 0,
        )
        for person in people.order_by("username")
    ]
    return sorted(found, key=lambda load: (-load.to_correct, -load.to_approve))


def _to_approve(project: Project, surgeon: User) -> int:
    return sum(queue(surgeon).filter(project=project).count() for queue in (review.to_approve, readings.to_settle))


def _length(case: str) -> Subquery:
    parts = Part.objects.filter(case=OuterRef(case)).order_by().values("case")
    return Subquery(parts.annotate(total=Sum("duration_us")).values("total"))


def _monday(moment: datetime) -> date:
    day = timezone.localdate(moment)
    return day - timedelta(days=day.weekday())
