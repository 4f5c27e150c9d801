"""Stores the annotations of a case's parts as its imported timelines."""

from collections.abc import Iterator, Mapping

import msgspec

from annotations import timelines
from annotations.formats.label_studio.accounts import choose_accounts, timeline_of
from annotations.formats.label_studio.events import EventImport
from annotations.formats.label_studio.labels import adopt
from annotations.formats.label_studio.placed import Placed
from annotations.formats.label_studio.reading import Original
from annotations.formats.label_studio.report import LabelReport
from annotations.formats.label_studio.resolving import Fixes
from annotations.models import Case, Revision, SourceExport, Timeline, User
from annotations.segments import Segment, union
from annotations.taxonomy.lookup import Taxonomy

DRAFT = "An exported pre-label"
_LANES = "lanes"  # in a case's `import_fixes`: the annotation from which each lane of events came


def import_labels(
    case: Case, placed: list[Placed], taxonomy: Taxonomy, author: User | None, fixes: Fixes
) -> LabelReport:
    """The preferred annotation of each part makes the imported timeline.

    Where several people labelled the same part, each also gets a timeline of their own to compare with.
    Corrections stay with the case, or importing the same labels again would undo them.
    """
    fixes, lanes = fixes.over(_remembered(case)), case.import_fixes.get(_LANES, {})
    report = LabelReport(overlap_rule=fixes.overlap_rule)
    note = ", ".join(sorted({each.original.name for each in placed}))
    ranked = sorted(((each, it) for each in placed for it in each.annotations), key=lambda pair: pair[1].preference)
    accounts = choose_accounts(placed, ranked, fixes, report)

    used = [each.resolved for timeline in accounts.values() for each in timeline.values()]
    labels = adopt(dict.fromkeys(text for each in used for *_, text in each.stretches), taxonomy, fixes.labels)
    report.new_labels, report.respelled = labels.new, labels.respelled
    report.redirected = {text: meant for text, meant in fixes.labels.items() if text in labels.ids}
    report.notes += [
        f"“{name}” looks like “{known}”. If they are the same, merge them on the Taxonomy page."
        for name, known in dict.fromkeys(pair for pairs in labels.look_alikes.values() for pair in pairs)
    ]

    for name, timeline in accounts.items():
        by_part = {part.pk: account.segments(part, labels.ids) for part, account in timeline.items()}
        is_preferred = name == timelines.IMPORTED
        found = EventImport((pair for pair in ranked if is_preferred or timeline_of(pair[1]) == name), taxonomy)
        if is_preferred:
            lanes = found.supersede(lanes, {part.pk for each in placed if each.withdrawn for part in each.starts})
        segments = [segment for each in by_part.values() for segment in each]
        if any(segment.confidence is not None for segment in segments):
            by_part = {}
            if is_preferred:
                _save_draft(case, segments, taxonomy, author, report)
        was_current = case.current_revision_id
        revision = timelines.save_import(
            case,
            name,
            by_part,
            taxonomy,
            author=author if is_preferred else None,  # an annotator's must not go by the name of whoever imported it
            note=note,
            events=found.events,
            event_checks=found.checks,
        )
        if is_preferred:
            report.events, report.new_event_types = len(found.events), found.new_types
            report.notes += found.notes()
        if revision and is_preferred:
            report.revision = revision.number
            report.notes += _outcome(case, revision, was_current)
    _remember(case, fixes, report, {doubt.key for each in used for doubt in each.doubts}, lanes)
    report.notes = list(dict.fromkeys(report.notes))
    return report


def keep_originals(case: Case, read_as: Mapping[Original, dict[str, object]]) -> None:
    for original, answers in read_as.items():
        export, _ = SourceExport.objects.only("read_as").get_or_create(
            project=case.project, sha256=original.sha256, defaults={"name": original.name, "content": original.content}
        )
        export.cases.add(case)
        if answers:
            export.read_as |= answers
            export.save(update_fields=["read_as"])


def _save_draft(
    case: Case, segments: list[Segment], taxonomy: Taxonomy, author: User | None, report: LabelReport
) -> None:
    """A model's labels must not come back from a table as ones that train a model."""
    layout, was_worked_on = case.layout(), case.holds_human_work
    segments = layout.fit(segments)
    if timelines.read(timelines.latest(case, Timeline.Kind.PRELABEL, DRAFT), layout, taxonomy).segments == segments:
        return
    report.revision = timelines.save_prelabel(case, DRAFT, segments).number
    report.notes.append("These labels have a model's confidence, so they are a pre-label, which awaits approval.")
    if not was_worked_on and (corrected := union(each for each in segments if each.confidence is None)):
        timelines.save_edit(case, author, timelines.Content(segments, corrected), base=case.current_revision)


def _remembered(case: Case) -> Fixes:
    return msgspec.convert({name: said for name, said in case.import_fixes.items() if name != _LANES}, Fixes)


def _remember(case: Case, fixes: Fixes, report: LabelReport, doubts: set[str], lanes: dict[str, str]) -> None:
    """Of a dry run of many cases, only what was said of this one."""
    regions = {key: label for key, label in fixes.regions.items() if key in doubts}
    used = Fixes(overlaps=fixes.overlaps, labels=report.redirected, regions=regions)
    case.import_fixes = msgspec.to_builtins(used.over(_remembered(case))) | ({_LANES: lanes} if lanes else {})
    case.save(update_fields=["import_fixes"])


def _outcome(case: Case, revision: Revision, was_current: int | None) -> Iterator[str]:
    if case.current_revision_id == was_current:
        yield "The case was edited or reviewed here, so the import is in its history, not current."
    elif case.current_revision_id != revision.pk:
        yield "The case was edited or reviewed here, so only the labels of parts that had none became current."
    if not case.trusted_revision_id:
        yield "A surgeon has sent back some of the imported labels, so the case trains no model until it is approved."
