"""One case's timeline as WebVTT, which video players show as subtitles or chapters."""

import html
from collections.abc import Iterable

from annotations.errors import Refusal
from annotations.formats.exported import Exported
from annotations.taxonomy.lookup import Taxonomy


def write(cases: Iterable[Exported], taxonomy: Taxonomy) -> str:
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
