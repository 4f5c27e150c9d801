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
from annotations.models import Case, Project, Revision, Timeline
from annotations.projects import find_case
from annotations.segments import Segment, subtract
from annotations.taxonomy.lookup import Taxonomy

TIMELINES = ("current", "prelabel")


@dataclass(frozen=True)
class Format:
    title: str
    suffix: str
    content_type: str
    write: Callable[[Iterable[Exported], Taxonomy], str]
    note: str = ""  # shown after its title on the Exports page
    holds_one_case: bool = False
    needs_labels: bool = True
    holds_detections: bool = False


# The `export` command, the API, the Exports page and the editor's menu all list these.
FORMATS = {
    "csv": Format("CSV", ".csv", "text/csv; charset=utf-8", csv.write, "A row for each segment."),
    "events": Format(
        "Events CSV",
        ".events.csv",
        "text/csv; charset=utf-8",
        csv.write_events,
        "A row for each event, including what was detected out of body.",
        needs_labels=False,
        holds_detections=True,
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


def export(project: Project, case_names: list[str], format_name: str, timeline: str = "current") -> str:
    taxonomy, chosen = Taxonomy(project), FORMATS[format_name]
    needs_labels = chosen.needs_labels or timeline != "current"
    return chosen.write(select(taxonomy, case_names, timeline, needs_labels=needs_labels), taxonomy)


def unscreened(project: Project, case_names: list[str], format_name: str) -> list[Case]:
    """The cases of which this export lacks the detector's rows, and so would seem to have nothing out of body."""
    if not FORMATS[format_name].holds_detections:
        return []
    named = {find_case(project, name) for name in case_names}
    return [case for case in detection.awaiting(project) if case in named or not named]


def select(
    taxonomy: Taxonomy, case_names: list[str], timeline: str, *, needs_labels: bool = True
) -> Iterator[Exported]:
    """The named cases, each of which must have that timeline; or, with no names, all the cases that have it."""
    project = taxonomy.project
    cases = [find_case(project, name) for name in case_names] or list(project.cases.all())
    prefetch_related_objects(cases, "parts")  # read once, so that they cannot change during the export
    for case in cases:
        revision = case.current_revision if timeline == "current" else timelines.latest(case, Timeline.Kind.PRELABEL)
        if revision or not needs_labels:
            revision, layout = revision or Revision.blank(), case.layout()
            content = timelines.read(revision, layout, taxonomy)
            yield Exported(case, revision, layout, _segments(content), content.events, content.event_checks)
        elif case_names:
            raise Refusal(f"{case} has no {'labels' if timeline == 'current' else 'pre-label'} yet.")


def _segments(content: timelines.Content) -> list[Segment]:
    """A segment keeps the model's confidence only if no person has set or confirmed any of it."""
    untouched = set(subtract(content.segments, content.touched))
    return [segment if segment in untouched else replace(segment, confidence=None) for segment in content.segments]
