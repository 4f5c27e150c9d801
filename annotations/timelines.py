"""Reading and writing a case's timelines, and the rules for which one is current."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain, groupby, pairwise

from django.db import transaction
from django.db.models import QuerySet
from msgspec.structs import astuple, replace

from annotations import packing
from annotations.errors import Conflict, Refusal
from annotations.models import Case, ReviewEvent, Revision, Status, Timeline, User
from annotations.segments import Layout, Segment, Span, clock, subtract, union
from annotations.taxonomy.lookup import Taxonomy

EDITED = "Edited"
IMPORTED = "Imported"
# The one reason for reopening a case that can be taken back.
VIDEO_REPLACED = "A part's video was replaced."


@dataclass(frozen=True)
class Content:
    """What a revision says."""

    segments: list[Segment]
    touched: list[Span] = field(default_factory=list)


def read(revision: Revision, layout: Layout, taxonomy: Taxonomy) -> Content:
    """A revision as it applies today: in the parts' order, within their ends, and with merged labels resolved."""
    return Content(layout.fit(_segments(revision, taxonomy)), layout.fit(Span(*row) for row in revision.touched_rows))


def history(case: Case) -> QuerySet[Revision]:
    """The revisions of all the case's timelines, newest first."""
    return Revision.objects.filter(timeline__case=case)


def latest(case: Case, kind: Timeline.Kind, name: str | None = None) -> Revision | None:
    revisions = history(case).filter(timeline__kind=kind)
    return (revisions if name is None else revisions.filter(timeline__name=name)).first()


def validated(content: Content, layout: Layout, taxonomy: Taxonomy) -> Content:
    """Content from outside in the form that `read` gives, or a refusal."""
    for span in (*content.segments, *content.touched):
        if span.part not in layout.durations:
            raise Refusal(f"Part {span.part} does not belong to this case.")
        if span.duration_us <= 0:
            raise Refusal(f"The span at {clock(span.start_us)} of part {span.part} does not end after it starts.")
        if span.start_us >= layout.durations[span.part]:
            raise Refusal(f"The span at {clock(span.start_us)} lies past the end of part {span.part}. Use part time.")
    segments = layout.fit(replace(segment, label=taxonomy.resolve(segment.label)) for segment in content.segments)
    if unknown := {segment.label for segment in segments} - taxonomy.labels.keys():
        raise Refusal(f"Label {min(unknown)} is not in this project's taxonomy.")
    for left, right in pairwise(segments):
        if layout.start(right) < layout.end(left):
            raise Refusal(f"Two segments overlap at {clock(layout.start(right))}.")
    return Content(segments, layout.fit(union(content.touched)))


@transaction.atomic
def save_edit(
    case: Case, author: User, content: Content, *, base: Revision | None, note: str = ""
) -> tuple[Revision, bool]:
    """Stores a person's edit, which reopens any review. Returns the current revision and whether it is new."""
    case.lock()
    layout, taxonomy, current = case.layout(), Taxonomy(case.project), case.current_revision
    content = validated(content, layout, taxonomy)
    if current and read(current, layout, taxonomy) == content:
        return current, False
    # A pre-label that arrived during the edit is nobody's work, so it gives way.
    if base != current and case.holds_human_work:
        raise Conflict("Someone has changed this case since the revision that you edited.")
    return _edit(case, content, taxonomy, parent=base, author=author, note=note), True


@transaction.atomic
def reopen(case: Case, note: str) -> None:
    """Asks for a reviewed case to be reviewed afresh. Its approvals stay with the revision that they named."""
    case.lock()
    if (current := case.current_revision) and case.review_events.exists():
        taxonomy = Taxonomy(case.project)
        _edit(case, read(current, case.layout(), taxonomy), taxonomy, parent=current, note=note)


@transaction.atomic
def save_prelabel(case: Case, model_name: str, segments: list[Segment]) -> Revision:
    """Stores a model's timeline. It becomes current only where no person has worked."""
    case.lock()
    parent = latest(case, Timeline.Kind.PRELABEL, model_name)
    revision = _append(case, Timeline.Kind.PRELABEL, model_name, Content(segments), parent=parent)
    if not case.holds_human_work:
        _make_current(case, revision, Status.PRELABELLED)
    return revision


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
) -> Revision | None:
    """Replaces these parts' segments in an imported timeline. Returns None if that changes nothing.

    The timeline named `IMPORTED` becomes current unless the case was edited or reviewed here. Then only parts
    that had no labels get them.
    """
    case.lock()
    parent = latest(case, Timeline.Kind.IMPORTED, name)
    before = list(_segments(parent, taxonomy)) if parent else []
    segments = [segment for segment in before if segment.part not in by_part]
    segments += [segment for part_segments in by_part.values() for segment in part_segments]
    if set(segments) == set(before):
        return None
    content = Content(segments, touched=union(segments))
    revision = _append(
        case, Timeline.Kind.IMPORTED, name, content, parent=parent, author=author, note=note, realigned=realigned
    )
    if name == IMPORTED:
        if not case.review_events.filter(revision=case.trusted_revision_id, kind="approved", withdrawn=False).exists():
            case.trusted_revision = trusted_import(case)
            case.save(update_fields=["trusted_revision"])
        if case.status == Status.IMPORTED or not case.holds_human_work:
            _make_current(case, revision, Status.IMPORTED)
        else:
            # A part that was imported before, and is empty now, was emptied by someone.
            _fill_empty_parts(case, revision, by_part.keys() - {segment.part for segment in before}, taxonomy)
    return revision


def trusted_import(case: Case) -> Revision | None:
    """The latest import, unless it still says of some part what a surgeon has sent back."""
    imported = latest(case, Timeline.Kind.IMPORTED, IMPORTED)
    sent_back = history(case).filter(review_events__kind=ReviewEvent.Kind.SENT_BACK)
    if not imported or not sent_back:
        return imported
    layout, taxonomy = case.layout(), Taxonomy(case.project)

    def accounts(revision: Revision) -> frozenset[tuple[Segment, ...]]:
        by_part = groupby(read(revision, layout, taxonomy).segments, key=lambda segment: segment.part)
        return frozenset(tuple(segments) for _, segments in by_part)

    # By content, since reopening copies a revision. To send back someone's edit says nothing against the import.
    imports = {revision: accounts(revision) for revision in imported.timeline.revisions.reverse()}
    rejected = set(chain.from_iterable(set(map(accounts, sent_back)) & set(imports.values())))
    for earlier, later in pairwise(imports):
        if later.realigned:
            parts = {account[0].part for account in imports[earlier] & rejected}
            rejected |= {account for account in imports[later] if account[0].part in parts}
    return None if imports[imported] & rejected else imported


def imported_at(imported: Revision, part_id: int, taxonomy: Taxonomy) -> datetime:
    """When this part's labels arrived. Importing another part only copies them."""

    def account(revision: Revision) -> set[Segment]:
        return {segment for segment in _segments(revision, taxonomy) if segment.part == part_id}

    return next(each.created_at for each in imported.timeline.revisions.reverse() if account(each) == account(imported))


def _fill_empty_parts(case: Case, imported: Revision, part_ids: set[int], taxonomy: Taxonomy) -> None:
    layout, current = case.layout(), case.current_revision
    assert current  # people have worked on the case
    shown = read(current, layout, taxonomy)
    empty = part_ids - {span.part for span in (*shown.segments, *shown.touched)}
    if added := [segment for segment in read(imported, layout, taxonomy).segments if segment.part in empty]:
        content = Content(layout.fit([*shown.segments, *added]), union([*shown.touched, *added]))
        note = f"A new part's labels were imported from {imported.note}."
        _edit(case, content, taxonomy, parent=current, author=imported.author, note=note)


def _edit(
    case: Case, content: Content, taxonomy: Taxonomy, *, parent: Revision | None, note: str, author: User | None = None
) -> Revision:
    if case.current_revision:
        content = _with_hidden(content, case.current_revision, case.layout(), taxonomy)
    revision = _append(case, Timeline.Kind.EDITED, EDITED, content, parent=parent, author=author, note=note)
    _make_current(case, revision, Status.IN_CORRECTION)
    return revision


def _with_hidden(content: Content, earlier: Revision, layout: Layout, taxonomy: Taxonomy) -> Content:
    """Carries over what lies past the end of a part. Nobody could see it, and a longer video will show it again."""
    durations = layout.durations
    segments = list(content.segments)
    last = {segment.part: index for index, segment in enumerate(segments) if segment.end_us == durations[segment.part]}
    for segment in _segments(earlier, taxonomy):
        if segment.end_us > (end_us := durations.get(segment.part, segment.end_us)):
            index = last.get(segment.part) if segment.start_us < end_us else None
            if index is not None and segments[index].label == segment.label:  # the part's end had cut it in two
                segments[index] = replace(segments[index], end_us=segment.end_us)
            else:
                segments.append(replace(segment, start_us=max(segment.start_us, end_us)))
    touched = (Span(*row) for row in earlier.touched_rows if row[0] in durations)
    return Content(segments, union([*content.touched, *subtract(touched, layout.between(0, layout.duration_us))]))


def _segments(revision: Revision, taxonomy: Taxonomy) -> Iterable[Segment]:
    for part, start, end, label, *rest in revision.segment_rows:
        yield Segment(part, start, end, taxonomy.resolve(label), *rest)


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
    timeline, _ = case.timelines.get_or_create(kind=kind, name=name)
    return timeline.revisions.create(
        number=(history(case).values_list("number", flat=True).first() or 0) + 1,
        parent=parent,
        author=author,
        note=note[:500],
        realigned=realigned,
        segment_rows=[astuple(segment) for segment in content.segments],
        touched_rows=[astuple(span) for span in content.touched],
    )


def _make_current(case: Case, revision: Revision, status: Status) -> None:
    case.current_revision, case.status = revision, status
    case.save(update_fields=["current_revision", "status"])
    packing.store(case, revision)
