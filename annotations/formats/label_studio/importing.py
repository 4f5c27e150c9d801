"""Stores the annotations of a case's tasks as its imported timelines."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import msgspec

from annotations import timelines
from annotations.formats.label_studio import clocks
from annotations.formats.label_studio.labels import adopt
from annotations.formats.label_studio.reading import Annotation, Task
from annotations.formats.label_studio.resolving import Doubt, Fixes, Resolved, resolve
from annotations.models import Case, Part, Revision, SourceExport, User
from annotations.segments import SECOND, Segment, clock
from annotations.taxonomy.lookup import Taxonomy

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

    def summary(self) -> list[str]:
        changes = {
            f"Overlaps between neighbours, {_OVERLAPS[self.overlap_rule]}": self.overlaps,
            "Regions inside another, which won their span": self.regions_inside_another,
            "New labels": len(self.new_labels),
        }
        return [
            f"{self.regions} regions became {self.segments} segments.",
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


def import_tasks(
    case: Case, tasks: dict[Part, list[Task]], taxonomy: Taxonomy, author: User | None, fixes: Fixes
) -> LabelReport:
    """The preferred annotation of each part makes the imported timeline.

    Where several people labelled the same part, each also gets a timeline of their own to compare with.
    Corrections stay with the case, or importing the same labels again would undo them.
    """
    fixes = fixes.over(msgspec.convert(case.import_fixes, Fixes))
    report = LabelReport(overlap_rule=fixes.overlap_rule)
    note = ", ".join(sorted({task.original.name for part_tasks in tasks.values() for task in part_tasks}))
    leads = {part: clocks.lead_us(part, tasks[part][0].path) for part in tasks}
    ranked = {
        part: [(each, resolve(each, leads[part] + part.duration_us, fixes)) for each in _ranked(tasks[part])]
        for part in tasks
    }
    by_annotator: dict[str, dict[Part, Resolved]] = defaultdict(dict)
    if any(len({each.annotator for each, _ in found}) > 1 for found in ranked.values()):
        report.notes.append("Several people labelled the same part. Ground truth, or else the latest, was preferred.")
        for part, found in ranked.items():
            for annotation, resolved in found:
                by_annotator[f"Annotator {annotation.annotator:.254}"][part] = resolved
    preferred = {part: Resolved() for part in tasks if any(task.withdrawn for task in tasks[part])}
    for part, found in ranked.items():
        if found:
            annotation, preferred[part] = found[-1]
            _describe(part, leads[part], annotation, preferred[part], report)

    used = [each for timeline in (preferred, *by_annotator.values()) for each in timeline.values()]
    labels = adopt(dict.fromkeys(text for each in used for *_, text in each.stretches), taxonomy, fixes.labels)
    report.new_labels, report.respelled = labels.new, labels.respelled
    report.redirected = {text: meant for text, meant in fixes.labels.items() if text in labels.ids}
    _remember(case, fixes, report, {doubt.key for each in used for doubt in each.doubts})
    report.notes += [
        f"“{name}” looks like “{known}”. If they are the same, merge them on the Taxonomy page."
        for name, known in dict.fromkeys(pair for pairs in labels.look_alikes.values() for pair in pairs)
    ]

    for name, timeline in {timelines.IMPORTED: preferred, **by_annotator}.items():
        by_part = {
            part.pk: clocks.shifted(
                (Segment(part.pk, start, end, labels.ids[text]) for start, end, text in resolved.stretches),
                -leads[part],
            )
            for part, resolved in timeline.items()
        }
        was_current, is_preferred = case.current_revision_id, name == timelines.IMPORTED
        # An annotator's timeline is theirs, and must not go by the name of whoever imported it.
        revision = timelines.save_import(
            case, name, by_part, taxonomy, author=author if is_preferred else None, note=note
        )
        if revision and is_preferred:
            report.revision = revision.number
            report.notes += _outcome(case, revision, was_current)
    return report


def keep_originals(case: Case, tasks: Iterable[Task], read_as: dict[str, object]) -> None:
    for original in {task.original for task in tasks}:
        export, _ = SourceExport.objects.only("read_as").get_or_create(
            project=case.project, sha256=original.sha256, defaults={"name": original.name, "content": original.content}
        )
        export.cases.add(case)
        if read_as:
            export.read_as |= read_as
            export.save(update_fields=["read_as"])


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


def _ranked(tasks: list[Task]) -> list[Annotation]:
    return sorted((each for task in tasks for each in task.annotations), key=lambda each: each.preference)


def _describe(part: Part, lead_us: int, annotation: Annotation, resolved: Resolved, report: LabelReport) -> None:
    report.regions += len(annotation.regions)
    report.segments += len(resolved.stretches)
    report.overlaps += resolved.overlaps
    report.regions_inside_another += resolved.nested
    if resolved.doubts:
        report.doubts[part.name] = resolved.doubts
    notes, end_us = [*resolved.notes, *clocks.explain(lead_us)], lead_us + part.duration_us
    labelled_us = max(annotation.length_us, *(region.end_us for region in annotation.regions))
    if labelled_us > end_us + SECOND:
        notes.append(f"the labels run to {clock(labelled_us)}, past the video's end at {clock(end_us)}.")
    elif 0 < annotation.length_us < end_us - SECOND:
        notes.append(f"it lasts {clock(end_us)}, but what was labelled lasted {clock(labelled_us)}.")
    report.notes += [f"{part.name}: {note}" for note in notes]
