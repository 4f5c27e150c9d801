"""Label Studio goes by the file's own clock, for seconds and frames alike. Scopeline counts from the first frame."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from msgspec.structs import replace

from annotations import timelines
from annotations.formats.label_studio.file_names import is_video
from annotations.models import Part, Status, Timeline
from annotations.segments import SECOND, Layout, S
from annotations.taxonomy.lookup import Taxonomy

# A browser plays these as they are. Any other was converted for Label Studio, which sets its clock to zero.
_PLAYED_CONTAINERS = ("mov", "matroska")


def lead_us(part: Part, shown: str) -> int:
    """The time at which Label Studio shows the part's first frame. `shown` names the file that it plays."""
    if not hasattr(part, "video"):
        return 0
    info = part.video.info
    is_converted = is_video(shown) and PurePosixPath(shown).suffix.lower() != part.video.path.suffix.lower()
    return 0 if is_converted or not info["container"].startswith(_PLAYED_CONTAINERS) else max(0, int(info["start_us"]))


def shifted(spans: Iterable[S], by_us: int) -> list[S]:
    """Without the stretches that then lie before zero. A point moves no further than to zero."""
    return [
        replace(each, start_us=max(0, each.start_us + by_us), end_us=max(0, each.end_us + by_us))
        for each in spans
        if each.end_us + by_us > 0 or not each.duration_us
    ]


def explain(lead: int) -> list[str]:
    """Most leads are a frame or two, which is no news."""
    note = f"its picture starts {lead / SECOND:.2f} s into the file, so the labels' times are that much earlier here."
    return [note] if lead >= SECOND // 10 else []


def align_imports(part: Part, shown: str) -> list[str]:
    """For labels that were imported before their video, which is the first to tell its lead. Returns notes."""
    if not (lead := lead_us(part, shown)):
        return []
    case, notes = part.case, []
    if explain(lead) and case.holds_human_work and case.status != Status.IMPORTED:
        part.former_videos.create()  # what was edited or approved without the video stays put, and is off its pictures
    taxonomy, as_labelled = Taxonomy(case.project), Layout({part.pk: lead + part.duration_us})
    for name in case.timelines.filter(kind=Timeline.Kind.IMPORTED).values_list("name", flat=True):
        if earlier := timelines.latest(case, Timeline.Kind.IMPORTED, name):
            content = timelines.read(earlier, as_labelled, taxonomy)
            if timelines.save_import(
                case,
                name,
                {part.pk: shifted(content.segments, -lead)},
                taxonomy,
                author=earlier.author,
                note=earlier.note,
                realigned=True,
                events=shifted(content.events, -lead),
                event_checks=shifted(content.event_checks, -lead),
            ):
                notes = explain(lead)
    if notes and case.status != Status.IMPORTED:
        notes.append("the edits that were made here without its video were not moved. Check them.")
    return [f"{part.name}: {note}" for note in notes]
