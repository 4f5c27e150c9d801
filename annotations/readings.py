"""Blind double reading: which cases get it, who reads them, and what waits for whom."""

from collections.abc import Sequence

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet

from annotations import packing, reading_work
from annotations.content import read
from annotations.errors import Conflict, Refusal
from annotations.models import Case, Membership, Project, Reading, Role, Status, Timeline, User, people_of
from annotations.signals import announce, prelabel_released, prelabel_withheld
from annotations.taxonomy.lookup import Taxonomy


def is_chosen(case: Case) -> bool:
    """Whether a new case falls into its project's share: for 20%, every fifth that arrives without labels."""
    if not (share := case.project.blind_share) or case.holds_human_work:
        return False
    count = case.project.cases.filter(pk__lte=case.pk).exclude(timelines__kind=Timeline.Kind.IMPORTED).count()
    return count * share // 100 > (count - 1) * share // 100


def least_busy(project: Project) -> list[User]:
    """Up to two annotators: those with the fewest readings to do, and then those who were asked longest ago."""
    here = Q(readings__case__project=project)
    annotators = people_of(project).filter(pk__in=project.memberships.filter(role=Role.ANNOTATOR).values("user"))
    ranked = User.objects.filter(pk__in=annotators.values("pk")).alias(
        waiting=Count("readings", filter=here & Q(readings__finished_at=None, readings__withdrawn=False)),
        last=Max("readings__pk", filter=here, default=0),
    )
    return list(ranked.order_by("waiting", "last", "pk")[:2])


@transaction.atomic
def start(
    case: Case, user: User | None, readers: Sequence[User] | None = None, *, with_prelabel: bool | None = None
) -> None:
    """By default, with the least busy annotators, and with or without the pre-label as the project says."""
    _lock_for(case, user)
    if case.status == Status.BLIND:
        raise Refusal("This case is being read blind already.")
    if case.holds_human_work:
        raise Refusal("People have labelled this case, and its readers could have seen that. It cannot be read blind.")
    readers = least_busy(case.project) if readers is None else readers
    if len(readers) != 2 or readers[0] == readers[1]:
        raise Refusal("A blind reading needs two different readers.")
    with_prelabel = case.project.blind_with_prelabel if with_prelabel is None else with_prelabel
    if not with_prelabel:
        prelabel_withheld.send(Case, case=case)
        case.timelines.filter(kind=Timeline.Kind.PRELABEL).delete()
        case.current_revision = None
        packing.store(case)
    case.status, case.assignee = Status.BLIND, None
    case.save()
    for reader in readers:
        _appoint(case, reader, user, with_prelabel=with_prelabel)


@transaction.atomic
def replace_reader(case: Case, user: User, leaving: User, reader: User) -> None:
    """The newcomer starts afresh. What the other has done stays private until the case's readings are opened."""
    _lock_for(case, user)
    if not (reading := reading_work.own(case, leaving)):
        raise Conflict(f"{leaving.name} is no longer reading this case.")
    if reading_work.own(case, reader):
        raise Refusal(f"{reader.name} is reading this case already.")
    reading.withdrawn = True
    reading.save()
    _appoint(case, reader, user, with_prelabel=reading.with_prelabel)
    reading_work.open_if_complete(case, user)


@transaction.atomic
def give_up(case: Case, user: User) -> None:
    """Makes it an ordinary case again. It goes on from the reading that got furthest, and History keeps the rest."""
    _lock_for(case, user)
    if case.status != Status.BLIND:
        raise Conflict("This case is no longer being read blind.")
    layout, taxonomy = case.layout(), Taxonomy(case.project)
    begun = {each: read(each.revision, layout, taxonomy) for each in case.readings.exclude(revision=None)}

    def progress(reading: Reading) -> tuple[bool, bool, int]:
        checked_us = sum(span.duration_us for span in begun[reading].touched)
        return not reading.withdrawn, reading.finished_at is not None, checked_us

    if furthest := max(begun, key=progress, default=None):
        reading_work.open_to_all(case, Status.IN_CORRECTION)
        reading_work.adopt(case, begun[furthest], note=f"Taken from the reading by {furthest.reader.name}.")
        case.readings.update(withdrawn=True)
        if people_of(case.project).contains(furthest.reader):
            case.assignee = furthest.reader
            case.save(update_fields=["assignee"])
            announce("assigned", case, [furthest.reader], by=user)
    else:
        reading_work.open_to_all(case, Status.PRELABELLED if case.current_revision else Status.UNLABELLED)
        case.timelines.filter(kind=Timeline.Kind.READING).delete()
        prelabel_released.send(Case, case=case, user=user)


def to_read(user: User) -> QuerySet[Case]:
    return Case.objects.visible_to(user).filter(pk__in=unfinished().filter(reader=user).values("case"))


def to_settle(user: User) -> QuerySet[Case]:
    """Those of which this user is one of the `reading_work.settlers`."""
    read_by = Reading.objects.filter(withdrawn=False)
    surgeons = Membership.objects.filter(role=Role.SURGEON, user__is_active=True)
    impartial = surgeons.filter(
        ~Exists(read_by.filter(case=OuterRef(OuterRef("pk")), reader=OuterRef("user"))), project=OuterRef("project")
    )
    waiting = Case.objects.filter(status=Status.TO_SETTLE, project__in=surgeons.filter(user=user).values("project"))
    return waiting.filter(Exists(impartial.filter(user=user)) | ~Exists(impartial))


def short_of_a_reader(user: User) -> QuerySet[Case]:
    """For those who can name another: the cases of which a reader has left without handing in."""
    present = people_of(OuterRef("case__project")).filter(pk=OuterRef("reader"))
    cases = Case.objects.visible_to(user).filter(pk__in=unfinished().filter(~Exists(present)).values("case"))
    led = user.memberships.exclude(role=Role.ANNOTATOR).values("project")
    return cases if user.is_superuser else cases.filter(project__in=led)


def unfinished() -> QuerySet[Reading]:
    return Reading.objects.filter(withdrawn=False, finished_at=None)


def require_organiser(case: Case, user: User) -> None:
    if not case.project.is_led_by(user):
        raise PermissionDenied("Only the project's admins and surgeons may say who reads a case.")


def _lock_for(case: Case, user: User | None) -> None:
    if user:
        require_organiser(case, user)
    case.lock()


def _appoint(case: Case, reader: User, user: User | None, *, with_prelabel: bool) -> None:
    """Someone who has read the case before goes on where they stopped."""
    if not people_of(case.project).contains(reader):
        raise Refusal("A case can only be read by members of its project who can sign in.")
    if not case.readings.filter(reader=reader).update(withdrawn=False):
        timeline = case.timelines.create(kind=Timeline.Kind.READING, name=reader.username, private_to=reader)
        case.readings.create(reader=reader, timeline=timeline, with_prelabel=with_prelabel)
    announce("assigned", case, [reader], by=user)
