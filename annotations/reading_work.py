"""A blind reader's private timeline: saving it, handing it in, and opening it to everyone."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotations import consensus, timelines
from annotations.content import Content, read, stored, validated, with_hidden
from annotations.errors import Conflict, Refusal
from annotations.models import Case, Comment, Reading, Revision, Role, Status, Timeline, User, people_of
from annotations.segments import clock
from annotations.signals import announce
from annotations.taxonomy.lookup import Taxonomy


def standing(case: Case) -> QuerySet[Reading]:
    return case.readings.filter(withdrawn=False)


def own(case: Case, user: User) -> Reading | None:
    """The reading that this user's work on the case goes into."""
    return standing(case).filter(reader=user).first() if case.status == Status.BLIND else None


def shown_revision(case: Case, user: User) -> Revision | None:
    """What this user's editor shows. A reader starts from the case's own revision, which can only be a pre-label."""
    reading = own(case, user)
    return (reading and reading.revision) or case.current_revision


def settlers(case: Case) -> QuerySet[User]:
    """Nobody judges their own reading, unless the project has no other surgeon."""
    surgeons = people_of(case.project).filter(pk__in=case.project.memberships.filter(role=Role.SURGEON).values("user"))
    impartial = surgeons.exclude(pk__in=standing(case).values("reader"))
    return impartial if impartial.exists() else surgeons


@transaction.atomic
def save(case: Case, user: User, content: Content, *, base: Revision | None, note: str = "") -> bool:
    """Returns whether it made a revision. An edit takes back a reading that was handed in."""
    reading = _locked(case, user)
    layout, taxonomy, shown = case.layout(), Taxonomy(case.project), reading.revision or case.current_revision
    content = validated(content, layout, taxonomy)
    if shown and read(shown, layout, taxonomy) == content:
        return False
    if reading.revision and base != reading.revision:
        raise Conflict("You have changed this reading elsewhere since the revision that you edited.")
    _append(reading, with_hidden(content, stored(shown, taxonomy), layout), base, note)
    return True


@transaction.atomic
def hand_in(case: Case, user: User, revision: Revision, note: str) -> None:
    reading = _locked(case, user)
    if revision != (reading.revision or case.current_revision):
        raise Conflict("The timeline has changed since you looked at it. Check the new revision first.")
    if reading.finished_at:
        raise Refusal("You have submitted your reading already.")
    if not reading.revision:
        _append(reading, stored(revision, Taxonomy(case.project)), revision, "Accepted the pre-label as it was.")
    reading.finished_at, reading.note = timezone.now(), note
    reading.save()
    open_if_complete(case, user)


def open_if_complete(case: Case, user: User) -> None:
    """With both readings in, the case's timeline becomes what they agree on. The case must be locked."""
    if standing(case).filter(finished_at=None).exists():
        return
    layout, taxonomy = case.layout(), Taxonomy(case.project)
    one, other = (read(reading.revision, layout, taxonomy) for reading in standing(case))
    open_to_all(case, Status.TO_SETTLE)
    adopt(case, consensus.agreed(one, other, layout, taxonomy), note="What both readers agree on.")
    announce("submitted", case, settlers(case), by=user)


def adopt(case: Case, content: Content, note: str) -> None:
    """Makes it the case's timeline, with what any reader has marked as out of body, even one who was replaced."""
    layout, taxonomy = case.layout(), Taxonomy(case.project)
    everyones = [read(reading.revision, layout, taxonomy) for reading in case.readings.all()]
    timelines.adopt(case, consensus.with_out_of_body(content, everyones, taxonomy).fitted(layout), taxonomy, note)


def require_settled(case: Case) -> None:
    if case.status != Status.TO_SETTLE:
        return
    layout, taxonomy = case.layout(), Taxonomy(case.project)
    one, other = (read(reading.revision, layout, taxonomy) for reading in standing(case))
    if left := consensus.unsettled(one, other, read(case.current_revision, layout, taxonomy), taxonomy):
        first = clock(min(map(layout.start, left)))
        raise Refusal(f"The two readings still have differences to settle. The first is at {first}.")


def open_to_all(case: Case, status: Status) -> None:
    Timeline.with_private.filter(case=case).update(private_to=None)
    Comment.with_private.filter(part__case=case).update(private_to=None)
    case.status = status
    case.save(update_fields=["status"])


def _locked(case: Case, user: User) -> Reading:
    case.lock()
    if not (reading := own(case, user)):
        raise Refusal("This case is being read blind, and only its two readers can work on it.")
    return reading


def _append(reading: Reading, content: Content, parent: Revision | None, note: str) -> None:
    # Counted among those that the reader can see, so that no gap in the numbers tells of the other's work.
    number = timelines.next_number(timelines.history(reading.case, reading.reader))
    reading.revision = reading.timeline.append(
        content.rows(), number=number, parent=parent, author=reading.reader, note=note
    )
    reading.finished_at = None
    reading.save()
