"""Dealing cases out to a project's members in turn."""

from django.db import transaction

from annotations import readings
from annotations.errors import Refusal
from annotations.models import Case, Project, Status, Turn, User, people_of
from annotations.signals import announce

WAITING = (Status.UNLABELLED, Status.PRELABELLED, Status.IN_CORRECTION)


def people(project: Project) -> list[User]:
    """Those who take turns, the next one first."""
    return [turn.membership.user for turn in _round(project)]


@transaction.atomic
def set_turn(project: Project, user_id: int, *, takes_turns: bool) -> User:
    """A newcomer to the round is next."""
    project.lock()
    if not (membership := project.memberships.filter(user__in=User.objects.filter(pk=user_id)).first()):
        raise Refusal("Only the project's members can be dealt cases.")
    if takes_turns:
        Turn.objects.get_or_create(membership=membership)
    else:
        Turn.objects.filter(membership=membership).delete()
    return membership.user


def deal(case: Case) -> None:
    """Shares out a new case. To be called once, in the transaction that stores it."""
    if readings.is_chosen(case) and len(readers := _two_readers(case.project)) == 2:
        readings.start(case, None, readers)
    else:
        assign_in_turn(case, None)


@transaction.atomic
def assign_in_turn(case: Case, by: User | None) -> User | None:
    """Assigns a case that needs work and that nobody who can sign in has. Any other uses up no turn."""
    case.project.lock()  # before the case, as an import does
    case.lock()
    is_taken = people_of(case.project).filter(pk=case.assignee_id or 0).exists()
    if is_taken or case.status not in WAITING or not (person := _take_turn(case.project)):
        return None
    case.assignee = person
    case.save(update_fields=["assignee"])
    announce("assigned", case, [person], by=by)
    return person


def _two_readers(project: Project) -> list[User]:
    if len(people(project)) < 2:
        return readings.least_busy(project)
    return list(filter(None, [_take_turn(project), _take_turn(project)]))


@transaction.atomic
def _take_turn(project: Project) -> User | None:
    """The next person, who goes to the back."""
    project.lock()
    if not (turns := _round(project)):
        return None
    turns[0].place = turns[-1].place + 1
    turns[0].save()
    return turns[0].membership.user


def _round(project: Project) -> list[Turn]:
    turns = Turn.objects.filter(membership__project=project, membership__user__is_active=True)
    return list(turns.select_related("membership__user").order_by("place", "pk"))
