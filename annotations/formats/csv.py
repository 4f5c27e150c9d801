"""Timelines as a table, with a row for each segment or for each event."""

import csv
import io
from collections.abc import Iterable, Iterator

from annotations import events
from annotations.formats.exported import Exported
from annotations.formats.spreadsheets import inert, seconds
from annotations.segments import Event, Segment
from annotations.taxonomy.lookup import Taxonomy

Row = list[str | float | None]


def write(cases: Iterable[Exported], taxonomy: Taxonomy) -> str:
    named = ((each, [(span, str(taxonomy.labels[span.label])) for span in each.segments]) for each in cases)
    return _table("label", (row for each, spans in named for row in _rows(each, spans)))


def write_events(cases: Iterable[Exported], taxonomy: Taxonomy) -> str:
    def rows(each: Exported) -> Iterator[Row]:
        shown = events.fit(events.shown(each.case, each.events, each.event_checks), each.layout)
        named = [(event, taxonomy.event_types[event.type].name) for event in shown]
        # By name where they start together, so that every site writes the same file.
        return _rows(each, sorted(named, key=lambda pair: (each.layout.start(pair[0]), pair[1])))

    return _table("event", (row for each in cases for row in rows(each)))


def _rows(each: Exported, named: Iterable[tuple[Segment | Event, str]]) -> Iterator[Row]:
    parts = {part.pk: str(part) for part in each.case.parts.all()}
    for span, name in named:
        times = (each.layout.start(span), each.layout.end(span), span.start_us, span.end_us)
        yield [inert(str(each.case)), inert(parts[span.part]), *map(seconds, times), inert(name), span.confidence]


def _table(subject: str, rows: Iterable[Row]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["case", "part", "start", "end", "part_start", "part_end", subject, "confidence"])
    writer.writerows(rows)
    return text.getvalue()
