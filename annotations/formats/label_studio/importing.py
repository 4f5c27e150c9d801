"""Stores the annotations of a case's parts as its imported timelines."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import msgspec

from annotations import timelines
from annotations.formats.label_studio import clocks
from annotations.formats.label_studio.events import EventImport
from annotations.formats.label_studio.labels import adopt
from annotations.formats.label_studio.placed import Placed
from annotations.formats.label_studio.reading import Annotation, Original, Task
from annotations.formats.label_studio.resolving import Doubt, Fixes, Resolved, resolve
from annotations.models import Case, Part, Revision, SourceExport, Timeline, User
from annotations.segments import SECOND, Segment, clock, union
from annotations.taxonomy.lookup import Taxonomy

DRAFT = "An exported pre-label"
_OVERLAPS = {"middle": "met in the middle", "earlier": "won by the earlier", "later": "won by the later"}


@dataclass
class LabelReport:
    """What importing did to the export's regions."""

    regions: int = 0
    segments: int = 0
    overlaps: int = 0
    regions_inside_another: int = 0
    new_labels: dict[str, str] = field(default_factory=dict)
    respelled: dict[str, str] = field(default_factory=dict)
    doubts: dict[str, list[Doubt]] = field(default_factory=dict)  # by the name of their part
    notes: list[str] = field(default_factory=list)
    revision: int | None = None
    overlap_rule: str = "middle"
    redirected: dict[str, str] = field(default_factory=dict)  # labels of the export, and those that the user meant
    events: int = 0
    new_event_types: list[str] = field(default_factory=list)

    def summary(self) -> list[str]:
        changes = {
            f"Overlaps between neighbours, {_OVERLAPS[self.overlap_rule]}": self.overlaps,
            "Regions inside another, which won their span": self.regions_inside_another,
            "New labels": len(self.new_labels),
            "Events": self.events,
            "New event types": ", ".join(self.new_event_types),
        }
        return [
            *([f"{self.regions} regions became {self.segments} segments."] if self.regions or not self.events else []),
            *(f"{change}: {count}." for change, count in changes.items() if count),
            *(f"“{typed}” was read as “{label}”." for typed, label in self.respelled.items()),
            *self.notes,
        ]

    def decisions(self) -> list[str]:
        return [
            f"{part}: {doubt.text}; {f'“{doubt.kept}” was kept' if doubt.kept else 'left out'}."
            for part, doubts in self.doubts.items()
            for doubt in doubts
            if doubt.kind != "past_the_end" or not doubt.kept  # one note covers those
        ]


@dataclass(frozen=True)
class Account:
    """One annotation's timeline, for the parts that it was placed on."""

    placed: Placed
    annotation: Annotation | None  # none if it was withdrawn
    resolved: Resolved

    def segments(self, part: Part, ids: Mapping[str, int]) -> list[Segment]:
        guesses = self.annotation.guesses if self.annotation else {}
        return [
            Segment(piece.part, piece.start_us, piece.end_us, ids[text], guesses.get(start))
            for start, end, text in self.resolved.stretches
            for piece in self.placed.cut(start, end)
            if piece.part == part.pk
        ]


def place_tasks(tasks: dict[Part, list[Task]]) -> Iterator[Placed]:
    for part, own in tasks.items():
        starts = {part: clocks.lead_us(part, own[0].path)}
        yield from (Placed(task.original, task.annotations, starts, task.withdrawn) for task in own)


def import_labels(
    case: Case, placed: list[Placed], taxonomy: Taxonomy, author: User | None, fixes: Fixes
) -> LabelReport:
    """The preferred annotation of each part makes the imported timeline.

    Where several people labelled the same part, each also gets a timeline of their own to compare with.
    Corrections stay with the case, or importing the same labels again would undo them.
    """
    fixes = fixes.over(msgspec.convert(case.import_fixes, Fixes))
    report = LabelReport(overlap_rule=fixes.overlap_rule)
    note = ", ".join(sorted({each.original.name for each in placed}))
    ranked = sorted(((each, it) for each in placed for it in each.annotations), key=lambda pair: pair[1].preference)
    accounts = _accounts(placed, ranked, fixes, report)

    used = [each.resolved for timeline in accounts.values() for each in timeline.values()]
    labels = adopt(dict.fromkeys(text for each in used for *_, text in each.stretches), taxonomy, fixes.labels)
    report.new_labels, report.respelled = labels.new, labels.respelled
    report.redirected = {text: meant for text, meant in fixes.labels.items() if text in labels.ids}
    _remember(case, fixes, report, {doubt.key for each in used for doubt in each.doubts})
    report.notes += [
        f"“{name}” looks like “{known}”. If they are the same, merge them on the Taxonomy page."
        for name, known in dict.fromkeys(pair for pairs in labels.look_alikes.values() for pair in pairs)
    ]

    for name, timeline in accounts.items():
        by_part = {part.pk: account.segments(part, labels.ids) for part, account in timeline.items()}
        is_preferred = name == timelines.IMPORTED
        found = EventImport((pair for pair in ranked if is_preferred or _timeline_of(pair[1]) == name), taxonomy)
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


def _accounts(
    placed: list[Placed], ranked: list[tuple[Placed, Annotation]], fixes: Fixes, report: LabelReport
) -> dict[str, dict[Part, Account]]:
    """Each timeline's name, and who speaks for each of its parts."""
    preferred = {part: Account(each, None, Resolved()) for each in placed if each.withdrawn for part in each.starts}
    by_annotator: dict[str, dict[Part, Account]] = defaultdict(dict)
    for each, annotation in ranked:
        if annotation.regions:
            said = dict.fromkeys(each.starts, Account(each, annotation, resolve(annotation, each.end_us, fixes)))
            preferred |= said
            by_annotator[_timeline_of(annotation)] |= said
    chosen = {id(account.annotation): account.resolved for account in preferred.values()}
    for each, annotation in sorted(ranked, key=lambda pair: next(iter(pair[0].starts)).position):
        if id(annotation) in chosen or not annotation.regions:
            _describe(each, annotation, chosen.get(id(annotation), Resolved()), report)
        elif annotation.annotator.startswith("table"):
            report.notes.append(f"{each.original.name} labels the same video as another file, which was preferred.")
    if sum(map(len, by_annotator.values())) == len({part for each in by_annotator.values() for part in each}):
        return {timelines.IMPORTED: preferred}
    report.notes.insert(0, "Several people labelled the same part. Ground truth, or else the latest, was preferred.")
    return {timelines.IMPORTED: preferred, **by_annotator}


def _timeline_of(annotation: Annotation) -> str:
    return f"Annotator {annotation.annotator:.254}"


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


def _remember(case: Case, fixes: Fixes, report: LabelReport, doubts: set[str]) -> None:
    """Of a dry run of many cases, only what was said of this one."""
    regions = {key: label for key, label in fixes.regions.items() if key in doubts}
    used = Fixes(overlaps=fixes.overlaps, labels=report.redirected, regions=regions)
    case.import_fixes = msgspec.to_builtins(used.over(msgspec.convert(case.import_fixes, Fixes)))
    case.save(update_fields=["import_fixes"])


def _outcome(case: Case, revision: Revision, was_current: int | None) -> Iterator[str]:
    if case.current_revision_id == was_current:
        yield "The case was edited or reviewed here, so the import is in its history, not current."
    elif case.current_revision_id != revision.pk:
        yield "The case was edited or reviewed here, so only the labels of parts that had none became current."
    if not case.trusted_revision_id:
        yield "A surgeon has sent back some of the imported labels, so the case trains no model until it is approved."


def _describe(placed: Placed, annotation: Annotation, resolved: Resolved, report: LabelReport) -> None:
    report.regions += len(annotation.regions)
    report.segments += len(resolved.stretches)
    report.overlaps += resolved.overlaps
    report.regions_inside_another += resolved.nested
    if resolved.doubts:
        report.doubts[placed.name] = resolved.doubts
    notes = [*annotation.notes, *resolved.notes, *clocks.explain(placed.lead_us)]
    end_us, labelled_us = placed.end_us, annotation.labelled_us
    if labelled_us > end_us + SECOND:
        notes.append(f"the labels run to {clock(labelled_us)}, past the video's end at {clock(end_us)}.")
    elif 0 < annotation.length_us < end_us - SECOND:
        notes.append(f"it lasts {clock(end_us)}, but what was labelled lasted {clock(labelled_us)}.")
    report.notes += [f"{placed.name}: {note}" for note in notes]
