"""The text of tables, as spreadsheets write and read it."""

import csv
import io
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from charset_normalizer import from_bytes

from annotations.segments import SECOND

SEPARATORS = ",;\t|"


class Header(NamedTuple):
    lines_above: int
    separator: str


def find_header(text: str, is_header: Callable[[list[str]], bool], within_rows: int | None = None) -> Header | None:
    """The first row that is a header when split by one of the usual separators. There may be a title above it."""
    found = []
    for separator in SEPARATORS:
        rows, lines_above = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True), 0
        for cells in islice(rows, within_rows):
            if is_header(cells):
                found.append(Header(lines_above, separator))
                break
            lines_above = rows.line_num
    return min(found, key=lambda header: header.lines_above, default=None)


def decoded(content: bytes) -> str:
    """Empty if it is not text."""
    found = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1, preemptive_behaviour=False)
    # Text is never valid UTF-8 by chance, but a short one can score better when misread as Windows-1252.
    return str(next((match for match in found if "utf_8" in match.could_be_from_charset), found.best()) or "")


def inert(cell: str) -> str:
    """Keeps a spreadsheet from running a name as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def seconds(time_us: int) -> str:
    return f"{time_us / SECOND:.6f}".rstrip("0").rstrip(".")
