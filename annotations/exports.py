"""Timelines as text files for other programs."""

import csv
import html
import io
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import quote

from django.db.models import prefetch_related_objects
from msgspec.structs import replace

from annotations import timelines
from annotations.errors import Refusal
from annotations.formats.label_studio.clocks import lead_us
from annotations.formats.label_studio.config import parse_config
from annotations.formats.label_studio.reading import CASE_KEY, PART_KEY
from annotations.formats.label_studio.writing import Writer, own_config
from annotations.formats.spreadsheets import inert, seconds
from annotations.models import Case, Part, Project, Revision, Status, Timeline
from annotations.projects import find_case
from annotations.segments import Layout, Segment, subtract
from annotations.taxonomy.lookup import Taxonomy

TIMELINES = ("current", "prelabel")
RATE_WITHOUT_VIDEO = 25


@dataclass(frozen=True)
class Exported:
    case: Case
    revision: Revision
    layout: Layout
    segments: list[Segment]

    def segments_of(self, part: Part) -> list[Segment]:
        return [segment for segment in self.segments if segment.part == part.pk]


@dataclass(frozen=True)
class Format:
    suffix: str
    content_type: str
    write: Callable[[Iterable[Exported], Taxonomy], str]


def export(project: Project, case_names: list[str], format_name: str, timeline: str = "current") -> str:
    taxonomy = Taxonomy(project)
    return FORMATS[format_name].write(select(taxonomy, case_names, timeline), taxonomy)


def select(taxonomy: Taxonomy, case_names: list[str], timeline: str) -> Iterator[Exported]:
    """The named cases, each of which must have that timeline; or, with no names, all the cases that have it."""
    project = taxonomy.project
    cases = [find_case(project, name) for name in case_names] or list(project.cases.all())
    prefetch_related_objects(cases, "parts")  # read once, so that they cannot change during the export
    for case in cases:
        revision = case.current_revision if timeline == "current" else timelines.latest(case, Timeline.Kind.PRELABEL)
        if revision:
            layout = case.layout()
            yield Exported(case, revision, layout, _segments(timelines.read(revision, layout, taxonomy)))
        elif case_names:
            raise Refusal(f"{case} has no {'labels' if timeline == 'current' else 'pre-label'} yet.")


def _segments(content: timelines.Content) -> list[Segment]:
    """A segment keeps the model's confidence only if no person has set or confirmed any of it."""
    untouched = set(subtract(content.segments, content.touched))
    return [segment if segment in untouched else replace(segment, confidence=None) for segment in content.segments]


def _csv(cases: Iterable[Exported], taxonomy: Taxonomy) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["case", "part", "start", "end", "part_start", "part_end", "label", "confidence"])
    for each in cases:
        parts = {part.pk: part.name for part in each.case.parts.all()}
        for segment in each.segments:
            times = (each.layout.start(segment), each.layout.end(segment), segment.start_us, segment.end_us)
            label = inert(str(taxonomy.labels[segment.label]))
            writer.writerow(
                [inert(each.case.name), inert(parts[segment.part]), *map(seconds, times), label, segment.confidence]
            )
    return text.getvalue()


def _vtt(cases: Iterable[Exported], taxonomy: Taxonomy) -> str:
    found = list(cases)
    if len(found) != 1:
        raise Refusal(f"A WebVTT file holds one case, not {len(found)}. Name the case to export.")
    layout = found[0].layout
    cues: list[tuple[int, int, int]] = []
    for segment in found[0].segments:
        start = layout.start(segment)
        if segment.start_us == 0 and not segment.split and cues and cues[-1][1:] == (start, segment.label):
            start = cues.pop()[0]  # one chapter, though it runs across a join
        cues.append((start, layout.end(segment), segment.label))
    return "WEBVTT\n" + "".join(
        f"\n{_timestamp(start)} --> {_timestamp(end)}\n{html.escape(str(taxonomy.labels[label]), quote=False)}\n"
        for start, end, label in cues
        if start // 1000 < end // 1000
    )


def _timestamp(time_us: int) -> str:
    whole, milliseconds = divmod(time_us // 1000, 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}.{milliseconds:03}"


def _label_studio(cases: Iterable[Exported], taxonomy: Taxonomy, *, frames: bool) -> str:
    writer = Writer(parse_config(own_config(taxonomy, frames=frames)), taxonomy)
    tasks = [_task(each, part, writer, frames) for each in cases for part in each.case.parts.all()]
    return json.dumps(tasks, ensure_ascii=False) + "\n"


def _task(each: Exported, part: Part, writer: Writer, frames: bool) -> dict[str, Any]:
    case, timeline = each.case, each.revision.timeline
    url = f"/data/local-files/?d={quote(f'{case.name}/{part.name}')}"
    data: dict[str, Any] = {"video_url": url, CASE_KEY: case.name, PART_KEY: part.name}
    if frames:
        data["fps"] = max(1, part.video.info["frame_rate"]) if hasattr(part, "video") else RATE_WITHOUT_VIDEO
    result = writer.results(each.segments_of(part), part.duration_us, data, lead_us(part, part.name))
    approved = case.status == Status.APPROVED and case.current_revision_id == each.revision.pk
    # As a prediction, what may not train a model here cannot come back as training labels.
    if each.revision.pk != case.trusted_revision_id:
        return {"data": data, "annotations": [], "predictions": [{"model_version": timeline.name, "result": result}]}
    annotations = [{"result": result, "ground_truth": approved}] if result else []
    return {"data": data, "annotations": annotations, "predictions": []}


def _config(_: Iterable[Exported], taxonomy: Taxonomy, *, frames: bool) -> str:
    return own_config(taxonomy, frames=frames)


FORMATS = {
    "csv": Format(".csv", "text/csv; charset=utf-8", _csv),
    "vtt": Format(".vtt", "text/vtt; charset=utf-8", _vtt),
    "label-studio": Format(".json", "application/json", partial(_label_studio, frames=False)),
    "label-studio-config": Format(".config.xml", "application/xml", partial(_config, frames=False)),
    "label-studio-frames": Format(".frames.json", "application/json", partial(_label_studio, frames=True)),
    "label-studio-frames-config": Format(".frames.config.xml", "application/xml", partial(_config, frames=True)),
}
