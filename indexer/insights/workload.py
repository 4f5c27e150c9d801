"""Whether a project's team keeps up with its cases."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from django.db.models import F, Max, Q, QuerySet, Sum
from django.utils import timezone

from annotations import readings, review
from annotations.models import Case, Part, Project, Status, User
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
    video_us: int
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
    members, busy = project.memberships.values("user"), project.cases.order_by().values("assignee")
    people = User.objects.filter(Q(pk__in=members) | Q(pk__in=busy, is_superuser=True), is_active=True)
    found = [_load(project, person) for person in people.order_by("username")]
    return sorted(found, key=lambda load: -load.to_correct - load.to_approve)


def _load(project: Project, person: User) -> Load:
    to_correct = _ids(project, review.to_correct(person), readings.to_read(person))
    to_approve = _ids(project, review.to_approve(person), readings.to_settle(person))
    video_us = Part.objects.filter(case__in=to_correct).aggregate(total=Sum("duration_us"))["total"] or 0
    return Load(person, len(to_correct), int(video_us), len(to_approve))


def _ids(project: Project, *queues: QuerySet[Case]) -> set[int]:
    return {pk for cases in queues for pk in cases.filter(project=project).order_by().values_list("pk", flat=True)}


def _monday(moment: datetime) -> date:
    day = timezone.localdate(moment)
    return day - timedelta(days=day.weekday())
