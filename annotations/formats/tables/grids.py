"""A file's rows of cells, whether it is text or a workbook."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import time, timedelta
from functools import partial
from itertools import islice
from pathlib import PurePath

from annotations.errors import Refusal
from annotations.formats import spreadsheets, workbooks
from annotations.formats.label_studio import limits
from annotations.formats.label_studio.reading import Original
from annotations.formats.label_studio.tables import HEAD_CHARACTERS
from annotations.formats.listings import NotLabels

HEADER_WITHIN = 100
MAX_CELLS = 20_000_000
Cells = list[str]


@dataclass(frozen=True)
class Grid:
    """One way to see a file as rows. Most are not the right one, so only their first rows are read at once."""

    sheet: str
    separator: str  # empty in a workbook
    head: list[Cells]
    rows: Callable[[], list[Cells]]


def grids(original: Original) -> Iterator[list[Grid]]:
    """For each sheet, the ways in which it may be split into cells."""
    if PurePath(original.name).suffix.lower() in workbooks.SUFFIXES:
        try:
            for name, rows in workbooks.sheets(original.content, limits.MAX_TABLE_LINES):
                yield [Grid(name, "", _texts(rows[:HEADER_WITHIN]), partial(_texts, rows))]
        except workbooks.Damaged as error:
            raise NotLabels("this cannot be opened as a workbook. It may be damaged.") from error
    else:
        text = spreadsheets.decoded(original.content)
        yield [Grid("", each, _head(text, each), partial(_rows, text, each)) for each in spreadsheets.SEPARATORS + " "]


def _head(text: str, separator: str) -> list[Cells]:
    return list(islice(_split(text[:HEAD_CHARACTERS], separator, strict=False), HEADER_WITHIN))


def _rows(text: str, separator: str) -> list[Cells]:
    lines = max(text.count("\n"), text.count("\r"))
    limits.Allowance(limits.MAX_TABLE_LINES, "lines").take(lines)
    limits.Allowance(MAX_CELLS, "cells").take(text.count(separator) + lines)
    try:
        # Strict, or a quote that is never closed would swallow the rows after it.
        return list(_split(text, separator, strict=True))
    except csv.Error as error:
        raise Refusal(f"its quotes do not pair up ({error}).") from error


def _split(text: str, separator: str, *, strict: bool) -> Iterator[Cells]:
    lines = (line.rstrip(" \n") + "\n" for line in io.StringIO(text, newline=None))
    for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict):
        yield [cell.strip() for cell in cells]


def _texts(rows: Sequence[Sequence[object]]) -> list[Cells]:
    limits.Allowance(MAX_CELLS, "cells").take(sum(map(len, rows)))
    return [list(map(_text, cells)) for cells in rows]


def _text(cell: object) -> str:
    match cell:
        case float():
            return f"{cell:.6f}".rstrip("0").rstrip(".")
        case timedelta():
            minutes, seconds = divmod(cell.total_seconds(), 60)
            return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
        case time():
            return cell.isoformat()
    return str(cell).strip()
