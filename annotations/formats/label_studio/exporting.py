"""Timelines as Label Studio tasks, and the labelling config that shows them."""

import json
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from annotations.formats.exported import Exported
from annotations.formats.label_studio.clocks import lead_us
from annotations.formats.label_studio.config import parse_config
from annotations.formats.label_studio.reading import CASE_KEY, PART_KEY, REVIEWED_KEY
from annotations.formats.label_studio.writing import Writer, own_config
from annotations.models import Part, Status
from annotations.taxonomy.lookup import Taxonomy

RATE_WITHOUT_VIDEO = 25


def write_tasks(cases: Iterable[Exported], taxonomy: Taxonomy, *, frames: bool) -> str:
    writer = Writer(parse_config(own_config(taxonomy, frames=frames)), taxonomy)
    tasks = [_task(each, part, writer, taxonomy, frames) for each in cases for part in each.case.parts.all()]
    return json.dumps(tasks, ensure_ascii=False) + "\n"


def _task(each: Exported, part: Part, writer: Writer, taxonomy: Taxonomy, frames: bool) -> dict[str, Any]:
    case, timeline = each.case, each.revision.timeline
    url = f"/data/local-files/?d={quote(f'{case}/{part}')}"
    data: dict[str, Any] = {"video_url": url, CASE_KEY: str(case), PART_KEY: str(part)}
    if frames:
        data["fps"] = max(1, part.video.info["frame_rate"]) if hasattr(part, "video") else RATE_WITHOUT_VIDEO
    approved = case.status == Status.APPROVED and case.current_revision_id == each.revision.pk
    is_trusted = each.revision.pk == case.trusted_revision_id
    events = [event for event in each.events_of(part) if event.confidence is None or approved or not is_trusted]
    result = writer.results(each.segments_of(part), part.duration_us, data, lead_us(part, part.name), events)
    # As a prediction, what may not train a model here cannot come back as training labels.
    if not is_trusted:
        return {"data": data, "annotations": [], "predictions": [{"model_version": timeline.name, "result": result}]}
    reviewed = {
        seen.type for seen in each.event_checks if seen.part == part.pk and seen.duration_us == part.duration_us
    }
    reviewed |= {event.type for event in each.events if approved}
    data[REVIEWED_KEY] = [kind.name for pk, kind in taxonomy.event_types.items() if pk in reviewed]
    annotations = [{"result": result, "ground_truth": approved}] if result or reviewed else []
    return {"data": data, "annotations": annotations, "predictions": []}


def write_config(_: Iterable[Exported], taxonomy: Taxonomy, *, frames: bool) -> str:
    return own_config(taxonomy, frames=frames)
