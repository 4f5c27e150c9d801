"""Reading and writing a case's timelines, and the rules for which one is current."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import chain, groupby, pairwise
from operator import attrgetter
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from msgspec.structs import astuple

from annotations import packing
from annotations.content import Content as Content
from annotations.content import read as read
from annotations.content import stored, with_hidden
from annotations.content import validated as validated
from annotations.errors import Conflict, Refusal
from annotations.events import fit, lanes_of, shown, tidy
from annotations.models import Case, Part, ReviewEvent, Revision, Status, Timeline, User
from annotations.segments import Event, EventCheck, Segment, Span, union
from annotations.signals import announce
from annotations.taxonomy.lookup import Taxonomy

EDITED = "Edited"
IMPORTED = "Imported"
IMPORTED_FROM = " were imported from "  # in a note, before the names of files
# The one reason for reopening a case that can be taken back.
VIDEO_REPLACED = "A part's video was replaced."


def current_events(case: Case, taxonomy: Taxonomy) -> list[Event]:
    """With the detector's, which a case has even before it is labelled."""
    layout = case.layout()
    content = read(case.current_revision, layout, taxonomy)
    return fit(shown(case, content.events, content.event_checks), layout)


def history(case: Case, reader: User | None = None) -> QuerySet[Revision]:
    """The revisions of all the case's shared timelines, and of this user's private one, newest first."""
    return (Revision.objects.visible_to(reader) if reader else Revision.objects).filter(timeline__case=case)


def next_number(revisions: QuerySet[Revision]) -> int:
    return (revisions.values_list("number", flat=True).first() or 0) + 1


def withholds_prelabel(case: Case) -> bool:
    return case.status == Status.BLIND and case.readings.filter(with_prelabel=False).exists()


def require_prelabel_wanted(case: Case) -> None:
    if withholds_prelabel(case):
        raise Refusal("This case is being read blind without a pre-label, so no model may label it yet.")


def latest(case: Case, kind: Timeline.Kind, name: str | None = None) -> Revision | None:
    revisions = history(case).filter(timeline__kind=kind)
    return (revisions if name is None else revisions.filter(timeline__name=name)).first()


@transaction.atomic
def save_edit(
    case: Case, author: User | None, content: Content, *, base: Revision | None, note: str = ""
) -> tuple[Revision, bool]:
    """Stores a person's edit, which reopens any review. Returns the current revision and whether it is new."""
    case.lock()
    layout, taxonomy, current = case.layout(), Taxonomy(case.project), case.current_revision
    content = validated(content, layout, taxonomy)
    present = read(current, layout, taxonomy)
    if current and present == content:
        return current, False
    # A pre-label that arrived during the edit is nobody's work, so it gives way to an edit of the labels.
    if base != current and (case.holds_human_work or (present.has_labels and not content.has_labels)):
        raise Conflict("Someone has changed this case since the revision that you edited.")
    return _edit(case, content, taxonomy, parent=base, author=author, note=note), True


def adopt(case: Case, content: Content, taxonomy: Taxonomy, note: str) -> None:
    """Makes what came of a blind reading the case's timeline."""
    _edit(case, content, taxonomy, parent=case.current_revision, note=note)


@transaction.atomic
def reopen(case: Case, note: str) -> None:
    """Asks for a reviewed case to be reviewed afresh. Its approvals stay with the revision that they named."""
    case.lock()
    if case.status == Status.BLIND:
        handed_in = case.readings.exclude(finished_at=None)
        announce("assigned", case, [reading.reader for reading in handed_in.filter(withdrawn=False)], by=None)
        handed_in.update(finished_at=None)
    elif (current := case.current_revision) and case.review_events.exists():
        taxonomy = Taxonomy(case.project)
        _edit(case, read(current, case.layout(), taxonomy), taxonomy, parent=current, note=note)


@transaction.atomic
def forget_out_of_body_checks(part: Part) -> None:
    """For a part that has another video now. Whoever overruled the detector there had other pictures before them."""
    case = part.case
    case.lock()
    taxonomy = Taxonomy(case.project)
    present = read(case.current_revision, case.layout(), taxonomy)
    kept = [each for each in present.event_checks if each.part != part.pk or not _is_out_of_body(each, taxonomy)]
    if kept != present.event_checks:
        _edit(case, replace(present, event_checks=kept), taxonomy, parent=case.current_revision, note=VIDEO_REPLACED)


@transaction.atomic
def save_prelabel(case: Case, model_name: str, segments: list[Segment], events: Iterable[Event] = ()) -> Revision:
    """Stores a model's timeline. It becomes current only where no person has worked.

    A case in which people have only marked events gets the model's labels beside them.
    """
    case.lock()
    require_prelabel_wanted(case)
    parent, content = latest(case, Timeline.Kind.PRELABEL, model_name), Content(segments, events=tidy(events))
    revision = _append(case, Timeline.Kind.PRELABEL, model_name, content, parent=parent)
    if case.status == Status.BLIND:
        _make_current(case, revision, Status.BLIND)
    elif not case.holds_human_work:
        _make_current(case, revision, Status.PRELABELLED)
    elif awaits_labels(case):
        layout, taxonomy = case.layout(), Taxonomy(case.project)
        present, offered = read(case.current_revision, layout, taxonomy), read(revision, layout, taxonomy)
        free = (offered.lanes() | present.lanes()) - present.worked_lanes()
        filled = replace(present.with_lanes(offered, free), segments=offered.segments)
        _edit(case, filled, taxonomy, parent=case.current_revision, note=f"Pre-labelled by {model_name}.")
    return revision


def awaits_labels(case: Case) -> bool:
    """People have worked only in private, or on its events alone: its segments, if any, are as a model left them."""
    if case.status in (Status.BLIND, Status.TO_SETTLE):
        return case.status == Status.BLIND and not withholds_prelabel(case)
    current = case.current_revision
    if not current or current.touched_rows or not (current.event_rows or current.event_check_rows):
        return False
    layout, taxonomy = case.layout(), Taxonomy(case.project)

    def labels(revision: Revision) -> list[tuple[Any, ...]]:
        return [astuple(segment)[:4] for segment in read(revision, layout, taxonomy).segments]

    prelabels = history(case).filter(timeline__kind=Timeline.Kind.PRELABEL)
    return not case.review_events.exists() and labels(current) in chain([[]], map(labels, prelabels))


@transaction.atomic
def save_import(
    case: Case,
    name: str,
    by_part: dict[int, list[Segment]],
    taxonomy: Taxonomy,
    *,
    author: User | None,
    note: str,
    realigned: bool = False,
    events: Sequence[Event] = (),
    event_checks: Sequence[EventCheck] = (),
) -> Revision | None:
    """Replaces these parts' segments in an imported timeline, and each lane that an event or a check lies in.

    Returns None if that changes nothing. The timeline named `IMPORTED` becomes current unless the case was edited or
    reviewed here. Then it only fills the parts and lanes in which nobody has worked.
    """
    case.lock()
    parent = latest(case, Timeline.Kind.IMPORTED, name)
    before = stored(parent, taxonomy)
    segments = [segment for segment in before.segments if segment.part not in by_part]
    segments += [segment for part_segments in by_part.values() for segment in part_segments]
    # Only someone who looks here can overrule the detector.
    checks = [check for check in event_checks if not _is_out_of_body(check, taxonomy)]
    replaced = lanes_of(events, event_checks)
    content = before.with_lanes(Content([], [], list(events), checks), replaced)
    content = replace(content, segments=segments, touched=union(segments))
    if {*segments, *content.events, *content.event_checks} == {*before.segments, *before.events, *before.event_checks}:
        return None
    revision = _append(
        case, Timeline.Kind.IMPORTED, name, content, parent=parent, author=author, note=note, realigned=realigned
    )
    if name == IMPORTED:
        if not case.review_events.filter(revision=case.trusted_revision_id, kind="approved", withdrawn=False).exists():
            case.trusted_revision = trusted_import(case)
            case.save(update_fields=["trusted_revision"])
        # Events alone do not take the place of a pre-label's segments.
        if case.status == Status.IMPORTED or not (case.holds_human_work if segments else case.current_revision_id):
            _make_current(case, revision, Status.IMPORTED)
        else:
            _fill_from_import(case, revision, before, taxonomy)
    return revision


def trusted_import(case: Case) -> Revision | None:
    """The latest import, unless it still says of some part what a surgeon has sent back."""
    imported = latest(case, Timeline.Kind.IMPORTED, IMPORTED)
    sent_back = history(case).filter(review_events__kind=ReviewEvent.Kind.SENT_BACK)
    if not imported or not sent_back:
        return imported
    layout, taxonomy = case.layout(), Taxonomy(case.project)

    def accounts(revision: Revision) -> frozenset[tuple[Span, ...]]:
        content = read(revision, layout, taxonomy)
        by_part = chain(*(groupby(spans, key=attrgetter("part")) for spans in (content.events, content.segments)))
        return frozenset({part: tuple(spans) for part, spans in by_part}.values())  # its segments, or else its events

    def whole(revision: Revision) -> tuple[object, ...]:
        content = read(revision, layout, taxonomy)
        return *content.segments, *content.events

    # By content, since reopening copies a revision. To send back someone's edit says nothing against the import.
    imports = {revision: accounts(revision) for revision in imported.timeline.revisions.reverse()}
    refused = set(map(whole, sent_back))
    rejected = set(chain.from_iterable(imports[revision] for revision in imports if whole(revision) in refused))
    for earlier, later in pairwise(imports):
        if later.realigned:
            parts = {account[0].part for account in imports[earlier] & rejected}
            rejected |= {account for account in imports[later] if account[0].part in parts}
    return None if imports[imported] & rejected else imported


def imported_at(
    imported: Revision, part_id: int, taxonomy: Taxonomy, spans: Callable[[Content], Iterable[Span]]
) -> datetime:
    """When these spans of this part arrived. Importing another part only copies them."""

    def account(revision: Revision) -> set[Span]:
        return {span for span in spans(stored(revision, taxonomy)) if span.part == part_id}

    return next(each.created_at for each in imported.timeline.revisions.reverse() if account(each) == account(imported))


def _fill_from_import(case: Case, imported: Revision, before: Content, taxonomy: Taxonomy) -> None:
    """A part or a lane that was imported before, and is empty now, was emptied by someone."""
    layout, current = case.layout(), case.current_revision
    present, offered = read(current, layout, taxonomy), read(imported, layout, taxonomy)
    labelled = [] if awaits_labels(case) else [*present.segments, *present.touched]
    free = {span.part for span in offered.segments} - {span.part for span in (*labelled, *before.segments)}
    kept = [segment for segment in present.segments if segment.part not in free]
    added = [segment for segment in offered.segments if segment.part in free]
    content = present.with_lanes(offered, offered.lanes() - present.worked_lanes() - before.lanes())
    content = replace(content, segments=[*kept, *added], touched=union([*present.touched, *added]))
    if (content := content.fitted(layout)) != present:
        note = ("A new part's labels" if added else "Events") + f"{IMPORTED_FROM}{imported.note}."
        _edit(case, content, taxonomy, parent=current, author=imported.author, note=note)


def _is_out_of_body(check: EventCheck, taxonomy: Taxonomy) -> bool:
    return taxonomy.event_types[check.type].out_of_body


def _edit(
    case: Case, content: Content, taxonomy: Taxonomy, *, parent: Revision | None, note: str, author: User | None = None
) -> Revision:
    content = with_hidden(content, stored(case.current_revision, taxonomy), case.layout())
    revision = _append(case, Timeline.Kind.EDITED, EDITED, content, parent=parent, author=author, note=note)
    _make_current(case, revision, Status.TO_SETTLE if case.status == Status.TO_SETTLE else Status.IN_CORRECTION)
    return revision


def _append(
    case: Case,
    kind: Timeline.Kind,
    name: str,
    content: Content,
    *,
    parent: Revision | None,
    author: User | None = None,
    note: str = "",
    realigned: bool = False,
) -> Revision:
    if case.status == Status.BLIND and kind != Timeline.Kind.PRELABEL:  # both readers would see it
        raise Refusal("This case is being read blind, so it takes no other labels until both readings are in.")
    timeline, _ = case.timelines.get_or_create(kind=kind, name=name)
    return timeline.append(
        content.rows(),
        number=next_number(history(case)),
        parent=parent,
        author=author,
        note=note[:500],
        realigned=realigned,
    )


def _make_current(case: Case, revision: Revision, status: Status) -> None:
    case.current_revision, case.status = revision, status
    case.save(update_fields=["current_revision", "status"])
    packing.store(case)
