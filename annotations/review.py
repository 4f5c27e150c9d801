"""The way from a corrected timeline to an approved one."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Subquery
from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from annotations import events, packing, reading_work, timelines
from annotations.errors import Conflict, Refusal
from annotations.models import (
    Case,
    FormerVideo,
    Project,
    ReviewEvent,
    Revision,
    Role,
    Status,
    Timeline,
    User,
    people_of,
)
from annotations.segments import Event, EventCheck, Segment, Span
from annotations.signals import announce
from annotations.taxonomy.lookup import Taxonomy

Kind = ReviewEvent.Kind

OPEN = (Status.UNLABELLED, Status.PRELABELLED, Status.IN_CORRECTION, Status.TO_SETTLE, Status.IMPORTED)


@dataclass(frozen=True)
class Abilities:
    edit: bool
    assign: bool
    submit: bool
    approve: bool
    send_back: bool


def standing_approvals() -> QuerySet[ReviewEvent]:
    return ReviewEvent.objects.filter(kind=Kind.APPROVED, withdrawn=False)


def approvals(case: Case) -> QuerySet[ReviewEvent]:
    """The approvals that count now: an edit leaves earlier ones behind on their revision."""
    return standing_approvals().filter(case=case, revision=case.current_revision_id)


def trusted_segments(case: Case, taxonomy: Taxonomy) -> list[Segment]:
    """The trusted revision, without the parts that have another video than when it was approved or imported."""
    replaced = _replaced_parts(case, taxonomy, lambda content: content.segments)
    segments = timelines.read(case.trusted_revision, case.layout(), taxonomy).segments
    return [segment for segment in segments if segment.part not in replaced]


def trusted_events(case: Case, taxonomy: Taxonomy) -> tuple[list[Event], list[EventCheck]]:
    """As `trusted_segments`: the events, and where someone looked for each type.

    An approval covers the whole of each lane that shows an event. It says nothing of an empty lane, in which the
    surgeon may never have looked, and nothing of what is out of body. A model's event counts only once approved.
    """
    layout = case.layout()
    content = timelines.read(case.trusted_revision, layout, taxonomy)
    is_approved = standing_approvals().filter(revision=case.trusted_revision_id).exists()
    marked = [event for event in content.events if is_approved or event.confidence is None]
    looked_at: list[Event | EventCheck] = [*content.event_checks, *marked]
    if is_approved:
        types = {event.type for event in marked if not taxonomy.event_types[event.type].out_of_body}
        looked_at += [EventCheck(part, 0, end_us, each) for part, end_us in layout.durations.items() for each in types]
    replaced = _replaced_parts(case, taxonomy, lambda content: (*content.events, *content.event_checks))
    checks = events.tidy_checks(each for each in looked_at if each.part not in replaced)
    return [event for event in marked if event.part not in replaced], events.fit(checks, layout)


def replacements(case: Case) -> int:
    """How often a part has been given another video."""
    return FormerVideo.objects.filter(part__case=case).count()


def abilities(case: Case, user: User) -> Abilities:
    labelled, surgeon = case.current_revision_id is not None, case.project.grants(user, Role.SURGEON)
    may_assign, may_edit = case.project.is_led_by(user), True
    if case.status == Status.BLIND:
        reading = reading_work.own(case, user)
        is_due = bool(reading and not reading.finished_at and (labelled or reading.revision_id))
        return Abilities(edit=bool(reading), assign=may_assign, submit=is_due, approve=False, send_back=False)
    if case.status == Status.TO_SETTLE:
        surgeon = reading_work.settlers(case).contains(user)
        may_edit = surgeon or case.assignee_id == user.pk
    return Abilities(
        edit=may_edit,
        assign=may_assign,
        submit=labelled and may_edit and case.status in OPEN,
        approve=labelled and surgeon and not approvals(case).filter(user=user).exists(),
        send_back=surgeon and case.status not in OPEN,
    )


@transaction.atomic
def save(case: Case, user: User, content: timelines.Content, *, base: Revision | None, note: str) -> bool:
    """Stores an edit wherever this user's work on the case goes. Returns whether that made a new revision current."""
    case.lock()
    if case.status == Status.BLIND:
        return reading_work.save(case, user, content, base=base, note=note)
    if base and base.timeline.kind == Timeline.Kind.READING:
        raise Refusal("The blind reading of this case is over, so your reading can no longer be changed.")
    _refuse_unless_settler(case, may=case.status != Status.TO_SETTLE or abilities(case, user).edit)
    _, created = timelines.save_edit(case, user, content, base=base, note=note)
    return created and not resume(case)


@transaction.atomic
def assign(case: Case, user: User, assignee: User | None, previous: User | UnsetType | None = UNSET) -> None:
    """`previous` is the assignee that the user saw."""
    case.lock()
    if not abilities(case, user).assign:
        raise PermissionDenied("Only the project's admins and surgeons may assign a case.")
    if assignee and case.status == Status.BLIND:
        raise Refusal("This case is being read blind, so it has two readers and no assignee.")
    if assignee and not people_of(case.project).contains(assignee):
        raise Refusal("A case can only be assigned to a member of its project who can sign in.")
    if previous is not UNSET and case.assignee not in (previous, assignee):
        name = case.assignee.name if case.assignee else "nobody"
        raise Conflict(f"This case has been assigned to {name} since you looked at it.")
    if assignee and assignee != case.assignee:
        announce("assigned", case, [assignee], by=user)
    case.assignee = assignee
    case.save(update_fields=["assignee"])


def lock_at_videos(case: Case, replacements_seen: int | None) -> None:
    """A decision is about pictures too, and those can change under the same revision."""
    case.lock()
    if replacements_seen not in (None, replacements(case)):
        raise Conflict("Nothing was recorded. A video has been replaced since you opened this case. Watch it first.")


@transaction.atomic
def submit(case: Case, user: User, revision: Revision, note: str = "", events_seen: int | None = None) -> None:
    case.lock()
    if case.status == Status.BLIND:
        reading_work.hand_in(case, user, revision, note)
        return
    _lock_at(case, revision)
    _refuse_unless_settler(case, may=abilities(case, user).edit)
    _refuse_if_overtaken(_events_after(case, events_seen), by=[Kind.SENT_BACK])
    if not abilities(case, user).submit:
        raise Refusal(f"This case is {case.status} already.")
    reading_work.require_settled(case)
    case.review_events.create(kind=Kind.SUBMITTED, revision=revision, user=user, note=note)
    case.status = Status.SUBMITTED
    case.save()
    surgeons = User.objects.filter(memberships__project=case.project, memberships__role=Role.SURGEON)
    announce("submitted", case, surgeons, by=user)


@transaction.atomic
def approve(case: Case, user: User, revision: Revision, note: str = "", events_seen: int | None = None) -> None:
    """A surgeon may approve without a submission first, as after a last fix of their own."""
    case.project.require(user, Role.SURGEON)
    _lock_at(case, revision)
    _refuse_unless_settler(case, may=abilities(case, user).approve)
    reading_work.require_settled(case)
    missed = _events_after(case, events_seen)
    if events_seen is None:  # nothing shows that the caller knows of a colleague's last word on this revision
        missed = [event for event in revision.review_events.reverse()[:1] if event.user != user]
    _refuse_if_overtaken(missed, by=[Kind.SENT_BACK])
    if abilities(case, user).approve:
        case.review_events.create(kind=Kind.APPROVED, revision=revision, user=user, note=note)
    if case.status != Status.APPROVED:
        case.status = Status.SUBMITTED
    _approve_if_enough(case)
    case.save()


@transaction.atomic
def send_back(case: Case, user: User, revision: Revision, note: str = "", events_seen: int | None = None) -> None:
    case.project.require(user, Role.SURGEON)
    _lock_at(case, revision)
    _refuse_if_overtaken(_events_after(case, events_seen), by=[Kind.SENT_BACK, Kind.APPROVED])
    if not abilities(case, user).send_back:
        raise Refusal("Only a submitted or approved case can be sent back.")
    approvals(case).update(withdrawn=True)
    case.review_events.create(kind=Kind.SENT_BACK, revision=revision, user=user, note=note)
    case.status = Status.IN_CORRECTION
    # The revision may be a copy of the import, which is then sent back with it.
    if (trusted := case.trusted_revision) and (trusted == revision or trusted.timeline.kind == Timeline.Kind.IMPORTED):
        case.trusted_revision = _still_trusted(case)
    submission = case.review_events.filter(kind=Kind.SUBMITTED).last()
    if case.assignee is None and submission and people_of(case.project).contains(submission.user):
        case.assignee = submission.user
    case.save()
    announce("sent_back", case, filter(None, [case.assignee, submission.user if submission else None]), by=user)


@transaction.atomic
def resume(case: Case) -> bool:
    """If labels and video are back to what was under review, makes that revision current again, with its approvals."""
    case.lock()
    last, current = case.review_events.last(), case.current_revision
    if not last or not current or last.kind == Kind.SENT_BACK or last.revision_id == current.pk:
        return False
    later = timelines.history(case).filter(timeline__kind=Timeline.Kind.EDITED, number__gt=last.revision.number)
    # A revision without an author marks a change to the parts, and only a replacement can be taken back.
    if later.filter(author=None).exclude(note=timelines.VIDEO_REPLACED).exists():
        return False
    if case.parts_replaced_since(last.created_at):
        return False
    # A replacement drops some checks by itself, and they hold again for the video that is back.
    if later.exclude(author=None).exists() and _work_in(case, current) != _work_in(case, last.revision):
        return False
    case.current_revision, case.status = last.revision, Status.SUBMITTED
    _approve_if_enough(case)
    case.save()
    packing.store(case)
    return True


@transaction.atomic
def recount_approvals(project: Project) -> None:
    """After the required number was lowered, approves the cases that now have enough."""
    for case in project.cases.filter(status=Status.SUBMITTED).select_for_update():
        _approve_if_enough(case)
        case.save()


def record_editing_time(case: Case, user: User, seconds: int) -> None:
    row, _ = case.editing_times.get_or_create(user=user)
    case.editing_times.filter(pk=row.pk).update(seconds=F("seconds") + seconds)


def to_correct(user: User) -> QuerySet[Case]:
    return Case.objects.visible_to(user).filter(assignee=user, status__in=OPEN)


def to_approve(user: User) -> QuerySet[Case]:
    mine = standing_approvals().filter(user=user, revision=OuterRef("current_revision"))
    projects = user.memberships.filter(role=Role.SURGEON).values("project")
    return Case.objects.filter(~Exists(mine), project__in=projects, status=Status.SUBMITTED)


def unassigned(user: User) -> QuerySet[Case]:
    """Also the cases whose assignee can no longer open them, which would otherwise be in nobody's queue."""
    waiting = Q(status__in=OPEN) & ~Q(status__in=[Status.IMPORTED, Status.TO_SETTLE])
    assignee = people_of(OuterRef("project")).filter(pk=OuterRef("assignee"))
    return Case.objects.visible_to(user).filter(waiting, ~Exists(assignee))


def in_queue_order(cases: QuerySet[Case]) -> QuerySet[Case]:
    """The oldest first, after those whose last word is a send-back, which have `sent_back_at` and its `objection`."""
    last = ReviewEvent.objects.filter(case=OuterRef(OuterRef("pk"))).order_by("-pk").values("pk")[:1]
    send_back = ReviewEvent.objects.filter(pk=Subquery(last), kind=Kind.SENT_BACK)
    return cases.annotate(
        sent_back_at=Subquery(send_back.values("created_at")), objection=Subquery(send_back.values("note"))
    ).order_by(F("sent_back_at").asc(nulls_last=True), "pk")


def _replaced_parts(case: Case, taxonomy: Taxonomy, spans: Callable[[timelines.Content], Iterable[Span]]) -> set[int]:
    if not (trusted := case.trusted_revision):
        return set()
    if approval := standing_approvals().filter(revision=trusted).last():
        return case.parts_replaced_since(approval.created_at)
    return {
        part
        for part in set(FormerVideo.objects.filter(part__case=case).values_list("part", flat=True))
        if part in case.parts_replaced_since(timelines.imported_at(trusted, part, taxonomy, spans))
    }


def _still_trusted(case: Case) -> Revision | None:
    """The newest revision whose approvals stand; or else the import, unless a surgeon has sent it back."""
    counted = standing_approvals().filter(case=case).order_by().values("revision").annotate(count=Count("pk"))
    approved = counted.filter(count__gte=case.project.required_approvals).values("revision")
    if revision := timelines.history(case).filter(pk__in=approved).first():
        return revision
    return timelines.trusted_import(case)


def _lock_at(case: Case, revision: Revision) -> None:
    case.lock()
    if case.status == Status.BLIND:
        raise Refusal("This case is being read blind. It can be reviewed once both readings are in.")
    if case.current_revision_id != revision.pk:
        raise Conflict("The timeline has changed since you looked at it. Check the new revision first.")


def _refuse_unless_settler(case: Case, *, may: bool) -> None:
    if case.status == Status.TO_SETTLE and not may:
        raise Refusal("This case's two readings are to be settled by a surgeon who did not read it.")


def _events_after(case: Case, events_seen: int | None) -> list[ReviewEvent]:
    return [] if events_seen is None else list(case.review_events.all())[events_seen:]


def _refuse_if_overtaken(missed: list[ReviewEvent], *, by: list[Kind]) -> None:
    for event in reversed(missed):
        if event.kind in by:
            deed = "approved this case" if event.kind == Kind.APPROVED else "sent this case back"
            ending = f": {event.note}" if event.note else "."
            raise Conflict(f"Nothing was recorded. {event.user.name} has {deed} since you looked at it{ending}")


def _work_in(case: Case, revision: Revision) -> list[Iterable[Span]]:
    """Without confidence, since the editor keeps only one figure for a span that crosses a join."""
    content = timelines.read(revision, case.layout(), Taxonomy(case.project))
    segments = [replace(segment, confidence=None) for segment in content.segments]
    marked = [replace(event, confidence=None) for event in content.events]
    return [segments, content.touched, marked, content.event_checks]


def _approve_if_enough(case: Case) -> None:
    if approvals(case).count() >= case.project.required_approvals:
        case.status, case.trusted_revision_id = Status.APPROVED, case.current_revision_id
