"""Timelines as text files for other programs. A format is a module in `formats`, and a line in `FORMATS`."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from django.db.models import prefetch_related_objects
from msgspec.structs import replace

from annotations import detection, timelines
from annotations.errors import Refusal
from annotations.formats import csv, vtt
from annotations.formats.exported import Exported
from annotations.formats.label_studio.exporting import write_config, write_tasks
from annotations.models import Case, Project, Revision, Status, Timeline
from annotations.projects import find_case
from annotations.segments import Segment, subtract
from annotations.taxonomy.lookup import Taxonomy

TIMELINES = ("current", "prelabel")
_TIMELINE_NAMES = {"current": "labels", "prelabel": "a pre-label"}
NO_DETAILS = "Only the csv and events formats can hold the status and details of cases."

Writer = Callable[[Iterable[Exported], Taxonomy], str]


@dataclass(frozen=True)
class Format:
    title: str
    suffix: str
    content_type: str
    write: Writer
    note: str = ""  # shown after its title on the Exports page
    holds_one_case: bool = False
    needs_labels: bool = True
    holds_detections: bool = False
    write_with_details: Writer | None = None


# The `export` command, the API, the Exports page and the editor's menu all list these.
FORMATS = {
    "csv": Format(
        "CSV",
        ".csv",
        "text/csv; charset=utf-8",
        csv.write,
        "A row for each segment.",
        write_with_details=partial(csv.write, details=True),
    ),
    "events": Format(
        "Events CSV",
        ".events.csv",
        "text/csv; charset=utf-8",
        csv.write_events,
        "A row for each event, including what was detected out of body.",
        needs_labels=False,
        holds_detections=True,
        write_with_details=partial(csv.write_events, details=True),
    ),
    "vtt": Format("WebVTT subtitles", ".vtt", "text/vtt; charset=utf-8", vtt.write, holds_one_case=True),
    "label-studio": Format(
        "Label Studio JSON",
        ".json",
        "application/json",
        partial(write_tasks, frames=False),
        "Tasks in seconds. Exact, but Label Studio shows them only on video that has sound.",
    ),
    "label-studio-config": Format(
        "Its labelling config", ".config.xml", "application/xml", partial(write_config, frames=False)
    ),
    "label-studio-frames": Format(
        "The same in frames, for silent video", ".frames.json", "application/json", partial(write_tasks, frames=True)
    ),
    "label-studio-frames-config": Format(
        "The config for frames", ".frames.config.xml", "application/xml", partial(write_config, frames=True)
    ),
}


def export(
    project: Project,
    case_names: list[str],
    format_name: str,
    timeline: str = "current",
    *,
    details: bool = False,
    approved_only: bool = False,
    skips_missing: bool = False,
) -> str:
    """`skips_missing` leaves out a named case that lacks the timeline or the approval, in place of refusing."""
    taxonomy, chosen = Taxonomy(project), FORMATS[format_name]
    if not (write := chosen.write_with_details if details else chosen.write):
        raise Refusal(NO_DETAILS)
    cases = chosen_cases(project, case_names, approved_only=approved_only, skips_missing=skips_missing)
    if details:
        prefetch_related_objects(cases, "tags", "field_values")
    needs_labels = chosen.needs_labels or timeline != "current"
    if skips_missing and needs_labels and not any(_revision(case, timeline) for case in cases):
        raise Refusal(f"None of these cases has {_TIMELINE_NAMES[timeline]} yet.")
    must_have = bool(case_names) and not skips_missing
    return write(select(taxonomy, cases, timeline, needs_labels=needs_labels, must_have=must_have), taxonomy)


def unscreened(project: Project, case_names: list[str], format_name: str, *, approved_only: bool = False) -> list[Case]:
    """The cases of which this export lacks the detector's rows, and so would seem to have nothing out of body."""
    if not FORMATS[format_name].holds_detections:
        return []
    chosen = set(chosen_cases(project, case_names, approved_only=approved_only, skips_missing=True))
    return [case for case in detection.awaiting(project) if case in chosen]


def chosen_cases(
    project: Project, case_names: list[str], *, approved_only: bool = False, skips_missing: bool = False
) -> list[Case]:
    """The named cases or, with no names, all. A case that was edited after its approval is not approved."""
    # By the name that the viewer is shown, since the order of private names would help to guess them.
    cases = _named(project, case_names) or sorted(project.cases.all(), key=str)
    if not approved_only:
        return cases
    if case_names and not skips_missing and (case := next((it for it in cases if it.status != Status.APPROVED), None)):
        raise Refusal(f"{case} is not approved.")
    if not (cases := [case for case in cases if case.status == Status.APPROVED]):
        raise Refusal("None of these cases is approved." if case_names else f"{project} has no approved case.")
    return cases


def select(
    taxonomy: Taxonomy, cases: list[Case], timeline: str, *, needs_labels: bool = True, must_have: bool = False
) -> Iterator[Exported]:
    """Those of the cases that have that timeline."""
    prefetch_related_objects(cases, "parts")  # read once, so that they cannot change during the export
    for case in cases:
        if (revision := _revision(case, timeline)) or not needs_labels:
            revision, layout = revision or Revision.blank(), case.layout()
            content = timelines.read(revision, layout, taxonomy)
            yield Exported(case, revision, layout, _segments(content), content.events, content.event_checks)
        elif must_have:
            raise Refusal(f"{case} has no {_TIMELINE_NAMES[timeline].removeprefix('a ')} yet.")


def _named(project: Project, names: list[str]) -> list[Case]:
    found = {case.name: case for case in project.cases.all()} if len(names) > 1 else {}
    return [found.get(name) or find_case(project, name) for name in names]


def _revision(case: Case, timeline: str) -> Revision | None:
    return case.current_revision if timeline == "current" else timelines.latest(case, Timeline.Kind.PRELABEL)


def _segments(content: timelines.Content) -> list[Segment]:
    """A segment keeps the model's confidence only if no person has set or confirmed any of it."""
    untouched = set(subtract(content.segments, content.touched))
    return [segment if segment in untouched else replace(segment, confidence=None) for segment in content.segments]
