"""Case details from a spreadsheet, as people save and type them."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from itertools import islice
from pathlib import PurePath

from django.db import transaction

from annotations.errors import Refusal
from annotations.formats import workbooks
from annotations.formats.spreadsheets import decoded, find_header
from annotations.models import Case, Project
from indexer.cases import details
from indexer.cases.dates import read_dates
from indexer.cases.details import Details, tidy

MAX_BYTES = 5 * 2**20
MAX_ROWS = 20_000
HEADER_WITHIN = 30
SHOWN_NAMES = 20
# The best name for each column comes first.
COLUMNS = {
    "case": ["case", "casename", "caseid", "casenumber", "caseno"],
    "surgeon": ["surgeon", "surgeonname", "leadsurgeon", "operator"],
    "date": ["operatedon", "operationdate", "dateofoperation", "dateofsurgery", "surgerydate", "date"],
    "tags": ["tags", "tag", "keywords"],
}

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
    sheet = read_sheet(name, content, date_order)
    details.lock(project)
    cases = list(project.cases.prefetch_related("tags"))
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
        new = Details(new.surgeon or old.surgeon, new.operated_on or old.operated_on, new.tags or old.tags)
        if _gist(new) != _gist(old):
            changes[case] = new
    details.save(project, changes)
    return SheetReport([case.name for case in changes], len(matched) - len(changes), unmatched, sheet.ignored_columns)


def read_sheet(name: str, content: bytes, date_order: str = "") -> DetailsSheet:
    if len(content) > MAX_BYTES:
        raise Refusal(f"{name} is larger than {MAX_BYTES // 2**20} MB.")
    is_workbook = PurePath(name).suffix.lower() in workbooks.SUFFIXES
    try:
        tables = list(_sheets(content) if is_workbook else _separated(content))
    except (workbooks.Damaged, csv.Error) as error:
        raise Refusal(
            f"{name} cannot be read as a spreadsheet. It may be damaged, or have an unclosed quote."
        ) from error
    found = [(table, header) for table in tables if (header := _header(table)) is not None]
    if not found:
        raise Refusal(f"{name} has no header row with a Case column and one or more of Surgeon, Date and Tags.")
    if len(found) > 1:
        raise Refusal(f"{len(found)} sheets of {name} hold case details. Save and import each by itself.")
    return DetailsSheet(_rows(*found[0], date_order), _ignored_columns(*found[0]))


def _sheets(content: bytes) -> Iterator[Table]:
    for _, rows in workbooks.sheets(content, MAX_ROWS + 1):
        yield [list(map(_cell_text, cells)) for cells in rows]


def _cell_text(cell: object) -> str:
    if isinstance(cell, date):
        return (cell.date() if isinstance(cell, datetime) else cell).isoformat()
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _separated(content: bytes) -> Iterator[Table]:
    """The text, split by whichever separator gives it a header."""
    text = decoded(content)
    if header := find_header(text, _is_header, HEADER_WITHIN):
        # Strict, or a quote that is never closed would swallow the rows after it.
        rows = csv.reader(
            io.StringIO(text, newline=None), delimiter=header.separator, skipinitialspace=True, strict=True
        )
        yield list(islice(rows, MAX_ROWS + 1))


def _header(table: Table) -> int | None:
    return next((index for index, cells in enumerate(table[:HEADER_WITHIN]) if _is_header(cells)), None)


def _is_header(cells: list[str]) -> bool:
    columns = _columns(cells)
    return "case" in columns and len(columns) > 1


def _columns(cells: list[str]) -> dict[str, int]:
    keys = list(map(_key, cells))
    found = {column: [name for name in names if name in keys] for column, names in COLUMNS.items()}
    return {column: keys.index(names[0]) for column, names in found.items() if names}


def _key(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _rows(table: Table, header: int, date_order: str) -> list[Row]:
    if len(table) > MAX_ROWS:
        raise Refusal(f"A spreadsheet can have at most {MAX_ROWS:,} rows.")
    lines, columns, keys = {}, _columns(table[header]), list(map(_key, table[header]))
    if twice := [table[header][at] for at in columns.values() if keys.count(keys[at]) > 1]:
        raise Refusal(f"The spreadsheet has two columns named “{twice[0]}”. Remove or rename one.")
    for line, cells in enumerate(table[header + 1 :], header + 2):
        values = dict.fromkeys(COLUMNS, "") | {
            name: cells[at].strip() for name, at in columns.items() if at < len(cells)
        }
        if _columns(cells) == columns or not any(values[name] for name in COLUMNS if name != "case"):
            continue  # a repeated header, or nothing to store
        if any(cell.strip() for cell in cells[len(table[header]) :]):
            raise Refusal(f"Line {line} has more cells than the header. Put quotes around a cell with a separator.")
        if not values["case"]:
            raise Refusal(f"Line {line} has details, but no case name.")
        lines[line] = values
    dates = read_dates({line: tidy(values["date"]) for line, values in lines.items() if values["date"]}, date_order)
    return [_row(line, values, dates.get(line)) for line, values in lines.items()]


def _ignored_columns(table: Table, header: int) -> list[str]:
    """Those with something in them. One without a heading goes by its number."""
    filled = {at for cells in table[header + 1 :] for at, cell in enumerate(cells) if cell.strip()}
    ignored = filled - set(_columns(table[header]).values())
    return [tidy(heading)[:60] or f"column {at + 1}" for at, heading in enumerate(table[header]) if at in ignored]


def _row(line: int, values: dict[str, str], day: date | None) -> Row:
    try:
        return Row(line, tidy(values["case"]), Details.typed(values["surgeon"], day, values["tags"]))
    except Refusal as refusal:
        raise Refusal(f"Line {line}: {refusal}") from refusal


def _gist(found: Details) -> object:
    return found.surgeon.lower(), found.operated_on, {tag.lower() for tag in found.tags}
