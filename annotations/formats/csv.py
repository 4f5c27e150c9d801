"""Timelines as a table, with a row for each segment."""

import csv
import io
from collections.abc import Iterable

from annotations.formats.exported import Exported
from annotations.formats.spreadsheets import inert, seconds
from annotations.taxonomy.lookup import Taxonomy


def write(cases: Iterable[Exported], taxonomy: Taxonomy) -> str:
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
