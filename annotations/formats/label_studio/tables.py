"""Label Studio's CSV and TSV exports, also after a spreadsheet has saved them again."""

import csv
import json
import re
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import Any

from annotations.errors import Refusal
from annotations.formats import spreadsheets
from annotations.formats.label_studio import limits
from annotations.formats.label_studio.config import REGION_KINDS, control_key
from annotations.formats.label_studio.file_names import media_url
from annotations.formats.spreadsheets import Header

# The header is looked for in this much of the text, below any title.
HEAD_CHARACTERS = 20_000
SPREADSHEET_CELL_LIMIT = 32_767
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|.+")

csv.field_size_limit(2**30)  # all the regions of a video are in one cell


def find_header(text: str) -> Header | None:
    """None, unless the text is a table of Label Studio's. The name cannot tell: a TSV is served as .csv."""
    before_json = takewhile(lambda line: "{" not in line and line.strip() != "[", _lines(text[:HEAD_CHARACTERS]))
    return spreadsheets.find_header("".join(before_json), _is_header)


def _is_header(cells: list[str]) -> bool:
    keys = set(map(control_key, cells))
    return len(keys) > 2 and not keys.isdisjoint({"annotationid", "annotator"})


def rows(text: str, header: Header) -> Iterator[dict[str, Any]]:
    """The rows as JSON-MIN would give them."""
    _require_few_enough_rows(text, header)
    records, columns = _records(text, header), _Columns()
    names, is_empty = next(records), True
    for number, cells in enumerate(records, header.lines_above + 2):
        if any(cells[len(names) :]):
            raise Refusal(f"row {number} has more cells than the header has names.")
        if any(cells):
            row = {name: _value(cell, name, number) for name, cell in zip(names, cells, strict=False)}
            columns.check(row, number)
            is_empty = False
            yield row
    if is_empty:
        raise Refusal("this export has a header, but no tasks.")


def _require_few_enough_rows(text: str, header: Header) -> None:
    """Before any row is made into a task, which takes far longer than counting it."""
    line_breaks = text.count("\n") + text.count("\r") - text.count("\r\n")
    limits.Allowance(limits.MAX_TABLE_LINES, "lines").take(line_breaks)
    if line_breaks > limits.MAX_TASKS:
        tasks = limits.Allowance(limits.MAX_TASKS, "tasks")
        for _ in filter(any, islice(_records(text, header), 1, None)):
            tasks.take()


def _records(text: str, header: Header) -> Iterator[list[str]]:
    """The cells of each row. A row may run over many lines, each of which is counted before it is split."""
    values = limits.task_values()

    def counted() -> Iterator[str]:
        for line in islice(_lines(text), header.lines_above, None):
            values.take(limits.count_values(line, header.separator))
            yield line

    for cells in csv.reader(counted(), delimiter=header.separator, skipinitialspace=True):
        values = limits.task_values()
        yield [cell.strip() for cell in cells]


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in _LINE.finditer(text))


class _Columns:
    """Notices text in a column of regions, which would pass for a task that nobody labelled."""

    def __init__(self) -> None:
        self._drawn: set[str] = set()
        self._first_text: dict[str, tuple[int, str]] = {}

    def check(self, row: dict[str, Any], number: int) -> None:
        is_task = bool(media_url(row))  # rows of units or totals name no video
        for name, cell in row.items():
            if isinstance(cell, list) and any(map(_has_labels, cell)):
                self._drawn.add(name)
            elif is_task and cell and isinstance(cell, str):
                self._first_text.setdefault(name, (number, cell[:40]))
            if name in self._drawn and name in self._first_text:
                where, text = self._first_text[name]
                raise Refusal(f"row {where}, column “{name}”, holds {text!r} where other rows hold regions.")


def _has_labels(value: Any) -> bool:
    return isinstance(value, dict) and not value.keys().isdisjoint(REGION_KINDS)


def _value(cell: str, column: str, row: int) -> Any:
    if not cell.startswith("[") and '"start"' not in cell:
        return cell
    try:
        return json.loads(cell)
    except ValueError as error:
        if "{" not in cell:
            return cell
        raise Refusal(
            f"the regions in row {row}, column “{column}”, are not whole JSON ({error}). Spreadsheets cut a cell at "
            f"{SPREADSHEET_CELL_LIMIT:,} characters, so use the file as Label Studio wrote it."
        ) from error
