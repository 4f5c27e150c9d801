"""Case details from a spreadsheet, as people save and type them."""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime
from itertools import islice
from pathlib import PurePath

from django.db import transaction

from annotations.errors import Refusal
from annotations.formats import workbooks
from annotations.formats.spreadsheets import decoded, find_header
from annotations.formats.tables.cells import text as unguarded
from annotations.models import Case, CaseField, Project
from indexer.cases import details
from indexer.cases.dates import read_dates
from indexer.cases.details import Details, tidy
from indexer.cases.field_values import decimal_mark, spelled
from indexer.cases.sheet_columns import Columns, key

MAX_BYTES = 5 * 2**20
MAX_ROWS = 20_000
HEADER_WITHIN = 30
SHOWN_NAMES = 20
TOTALS = ("total", "totals", "sum", "mean", "average", "median")

Table = list[list[str]]


@dataclass(frozen=True)
class Row:
    line: int
    case: str
    details: Details


@dataclass(frozen=True)
class DetailsSheet:
    rows: list[Row]
    ignored_columns: list[str]


@dataclass(frozen=True)
class SheetReport:
    changed_cases: list[str]
    unchanged: int
    unmatched: list[str]
    ignored_columns: list[str]

    @property
    def changed(self) -> int:
        return len(self.changed_cases)

    @property
    def summary(self) -> str:
        text = f"Cases changed: {self.changed}. Already up to date: {self.unchanged}."
        if self.unmatched:
            text += f" Left out, since no case has the name: {_listed(self.unmatched)}."
        if self.ignored_columns:
            text += f" Columns that were not stored: {_listed(self.ignored_columns)}."
        return text


def _listed(names: list[str]) -> str:
    return ", ".join(names[:SHOWN_NAMES]) + (", …" if len(names) > SHOWN_NAMES else "")


@transaction.atomic
def import_sheet(project: Project, name: str, content: bytes, date_order: str = "") -> SheetReport:
    """All of it, or nothing. An empty cell leaves that detail as it is."""
    details.lock(project)
    sheet = read_sheet(name, content, date_order, project.case_fields.all())
    cases = list(project.cases.prefetch_related("tags", "field_values"))
    exact, loose = {case.name: case for case in cases}, dict[str, list[Case]]()
    for case in cases:
        loose.setdefault(tidy(case.name).casefold(), []).append(case)
    matched, unmatched = dict[Case, Row](), []
    for row in sheet.rows:
        found = [exact[row.case]] if row.case in exact else loose.get(row.case.casefold(), [])
        if len(found) > 1:
            raise Refusal(f"Line {row.line}: “{row.case}” could be {found[0]} or {found[1]}. Use the exact name.")
        if not found:
            unmatched.append(row.case)
        elif (first := matched.setdefault(found[0], row)).details != row.details:
            raise Refusal(f"Lines {first.line} and {row.line} give different details for {found[0]}.")
    if not matched:
        raise Refusal(f"No row of {name} names a case of {project}.")
    changes = {}
    for case, row in matched.items():
        old, new = details.details_of(case), row.details
        new = Details(
            new.surgeon or old.surgeon,
            new.operated_on or old.operated_on,
            new.tags or old.tags,
            {**old.fields, **new.fields},
        )
        if _gist(new) != _gist(old):
            changes[case] = new
    details.save(project, changes)
    return SheetReport([case.name for case in changes], len(matched) - len(changes), unmatched, sheet.ignored_columns)


def read_sheet(name: str, content: bytes, date_order: str = "", fields: Iterable[CaseField] = ()) -> DetailsSheet:
    if len(content) > MAX_BYTES:
        raise Refusal(f"{name} is larger than {MAX_BYTES // 2**20} MB.")
    is_workbook, columns = PurePath(name).suffix.lower() in workbooks.SUFFIXES, Columns(fields)
    try:
        tables = list(_sheets(content) if is_workbook else _separated(content, columns))
    except (workbooks.Damaged, csv.Error) as error:
        raise Refusal(
            f"{name} cannot be read as a spreadsheet. It may be damaged, or have an unclosed quote."
        ) from error
    found = [(table, header, by) for table, by in tables if (header := _header(table, columns)) is not None]
    if not found:
        raise Refusal(
            f"{name} has no header row with a Case column and one or more of Surgeon, Date, Tags and the case fields."
        )
    if len(found) > 1:
        raise Refusal(f"{len(found)} sheets of {name} hold case details. Save and import each by itself.")
    [(table, header, separator)] = found
    rows = _rows(_lines(table, header, columns), columns.fields, date_order, trusts_points=separator in ("", ","))
    return DetailsSheet(rows, _ignored_columns(table, header, columns))


def _sheets(content: bytes) -> Iterator[tuple[Table, str]]:
    for _, rows in workbooks.sheets(content, MAX_ROWS + 1):
        yield [list(map(_cell_text, cells)) for cells in rows], ""


def _cell_text(cell: object) -> str:
    if isinstance(cell, date):
        return (cell.date() if isinstance(cell, datetime) else cell).isoformat()
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _separated(content: bytes, columns: Columns) -> Iterator[tuple[Table, str]]:
    """The text, split by whichever separator gives it a header."""
    text = decoded(content)
    if header := find_header(text, columns.is_header, HEADER_WITHIN):
        # Strict, or a quote that is never closed would swallow the rows after it.
        rows = csv.reader(
            io.StringIO(text, newline=None), delimiter=header.separator, skipinitialspace=True, strict=True
        )
        yield list(islice(rows, MAX_ROWS + 1)), header.separator


def _header(table: Table, columns: Columns) -> int | None:
    return next((index for index, cells in enumerate(table[:HEADER_WITHIN]) if columns.is_header(cells)), None)


def _lines(table: Table, header: int, known: Columns) -> dict[int, dict[str, str]]:
    """By its number, each line that has something to store."""
    if len(table) > MAX_ROWS:
        raise Refusal(f"A spreadsheet can have at most {MAX_ROWS:,} rows.")
    lines, columns, keys = {}, known.find(table[header]), list(map(key, table[header]))
    if twice := [table[header][at] for at in columns.values() if keys.count(keys[at]) > 1]:
        raise Refusal(f"The spreadsheet has two columns named “{twice[0]}”. Remove or rename one.")
    named = ((line, cells[columns["case"]]) for line, cells in enumerate(table, 1) if columns["case"] < len(cells))
    last_case = max(line for line, name in named if key(name) not in ("", *TOTALS))
    for line, cells in enumerate(table[header + 1 :], header + 2):
        values = dict.fromkeys(known.names, "") | {
            name: unguarded(cells[at].strip()) for name, at in columns.items() if at < len(cells)
        }
        is_header = key(values["case"]) == keys[columns["case"]] and known.find(cells) == columns
        is_total = key(values["case"]) in TOTALS and not (values["surgeon"] or values["date"] or values["tags"])
        if (
            is_header
            or (is_total and line > last_case)
            or not any(text for name, text in values.items() if name != "case")
        ):
            continue
        if any(cell.strip() for cell in cells[len(table[header]) :]):
            raise Refusal(f"Line {line} has more cells than the header. Put quotes around a cell with a separator.")
        if not values["case"]:
            raise Refusal(f"Line {line} has details, but no case name.")
        lines[line] = values
    return lines


def _rows(lines: dict[int, dict[str, str]], fields: list[CaseField], date_order: str, trusts_points: bool) -> list[Row]:
    dates = read_dates({line: tidy(values["date"]) for line, values in lines.items() if values["date"]}, date_order)
    marks = {
        field: decimal_mark({values[field.key] for values in lines.values()}, trusts_points=trusts_points)
        for field in fields
    }
    return [_row(line, values, dates.get(line), marks) for line, values in lines.items()]


def _ignored_columns(table: Table, header: int, columns: Columns) -> list[str]:
    """Those with something in them. One without a heading goes by its number."""
    filled = {at for cells in table[header + 1 :] for at, cell in enumerate(cells) if cell.strip()}
    ignored = filled - set(columns.find(table[header]).values())
    return [tidy(heading)[:60] or f"column {at + 1}" for at, heading in enumerate(table[header]) if at in ignored]


def _row(line: int, values: dict[str, str], day: date | None, decimal_marks: dict[CaseField, str]) -> Row:
    try:
        texts = {field.key: spelled(field, tidy(values[field.key]), mark) for field, mark in decimal_marks.items()}
        found = Details.typed(values["surgeon"], day, values["tags"])
    except Refusal as refusal:
        raise Refusal(f"Line {line}: {refusal}") from refusal
    return Row(line, tidy(values["case"]), replace(found, fields={name: text for name, text in texts.items() if text}))


def _gist(found: Details) -> object:
    return found.surgeon.lower(), found.operated_on, {tag.lower() for tag in found.tags}, found.fields
