"""Timelines as a table, with a row for each segment or for each event."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator

from annotations import events
from annotations.formats.exported import Exported
from annotations.formats.spreadsheets import inert, seconds
from annotations.models import Case, CaseField
from annotations.segments import Event, Segment
from annotations.taxonomy.lookup import Taxonomy

Row = list[str | float | None]
Named = Iterable[tuple[Segment | Event, str]]

# The columns that follow the timeline's own, if they are asked for. A case field's heading has the prefix.
DETAILS = ("status", "surgeon", "operated_on", "tags")
FIELD_PREFIX = "field:"


def write(cases: Iterable[Exported], taxonomy: Taxonomy, *, details: bool = False) -> str:
    def named(each: Exported) -> Named:
        return [(span, str(taxonomy.labels[span.label])) for span in each.segments]

    return _table("label", cases, named, taxonomy, details)


def write_events(cases: Iterable[Exported], taxonomy: Taxonomy, *, details: bool = False) -> str:
    def named(each: Exported) -> Named:
        shown = events.fit(events.shown(each.case, each.events, each.event_checks), each.layout)
        pairs = [(event, taxonomy.event_types[event.type].name) for event in shown]
        # By name where they start together, so that every site writes the same file.
        return sorted(pairs, key=lambda pair: (each.layout.start(pair[0]), pair[1]))

    return _table("event", cases, named, taxonomy, details)


def is_detail(heading: str) -> bool:
    return heading.casefold() in DETAILS or heading.casefold().startswith(FIELD_PREFIX)


def _table(
    subject: str, cases: Iterable[Exported], named: Callable[[Exported], Named], taxonomy: Taxonomy, details: bool
) -> str:
    fields = list(taxonomy.project.case_fields.all()) if details else []
    more = [*DETAILS, *(FIELD_PREFIX + field.name for field in fields)] if details else []
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["case", "part", "start", "end", "part_start", "part_end", subject, "confidence", *more])
    for each in cases:
        about = _details(each.case, fields) if details else []
        writer.writerows(row + about for row in _rows(each, named(each)))
    return text.getvalue()


def _rows(each: Exported, named: Named) -> Iterator[Row]:
    parts = {part.pk: str(part) for part in each.case.parts.all()}
    for span, name in named:
        times = (each.layout.start(span), each.layout.end(span), span.start_us, span.end_us)
        yield [inert(str(each.case)), inert(parts[span.part]), *map(seconds, times), inert(name), span.confidence]


def _details(case: Case, fields: list[CaseField]) -> Row:
    values = {each.field_id: inert(each.text) if each.number is None else each.text for each in case.field_values.all()}
    day, tags = str(case.operated_on or ""), ", ".join(tag.name for tag in case.tags.all())
    return [case.status, inert(case.shown_surgeon), day, inert(tags), *(values.get(field.pk) for field in fields)]
