"""Tells a list from a table and a Label Studio config, whether it was pasted or comes as a file."""

import csv
import io
import re
from collections.abc import Sequence

from annotations.errors import Refusal
from annotations.formats import spreadsheets, workbooks
from annotations.formats.taxonomies import columns, configs, lists, names
from annotations.taxonomy.adding import Offer

MAX_BYTES = 5 * 2**20
MAX_LINES = 10_000
MAX_COLUMNS = 100
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_file(content: bytes) -> Offer:
    if len(content) > MAX_BYTES:
        raise Refusal(f"A file of labels can be up to {MAX_BYTES // 2**20} MB.")
    if content.startswith(_WORKBOOKS):
        return _read_workbook(content)
    text = spreadsheets.decoded(content)
    if "\0" in text or text.startswith(("%PDF", "{\\rtf")) or (content.strip() and not text):
        raise Refusal("This file is not plain text, a table or a Label Studio config. Paste its list instead.")
    return read_text(text)


def read_text(text: str) -> Offer:
    text = names.visible(text)
    if text.lstrip().startswith("<"):
        try:
            return _checked(configs.read(text))
        except Refusal as refusal:
            raise Refusal(f"The labels cannot be read: {refusal}") from refusal
    if re.match(r'\s*(\[\s*[{"]|\{)', text):
        raise Refusal("This is JSON. Import an export with Add case, or give the project's labelling config here.")
    lines, offer = text.rstrip("\r\n\t ,;").splitlines(), Offer()
    _check_size(len(lines), max((sum(map(line.count, "\t;|")) for line in lines), default=0))
    try:
        if separator := _separator(text, lines):
            rows = columns.read(_cells(text, separator), offer.notes)
        else:
            rows = lists.read([_only_cell(line) for line in lines], offer.notes)
    except csv.Error as error:
        raise Refusal(f"The table's quotes do not pair up ({error}).") from error
    offer.entries = list(names.entries(rows))
    return _checked(offer)


def _read_workbook(content: bytes) -> Offer:
    """The first sheet with headings, or else the first. It is read as if its cells had been pasted."""
    found = {name: rows for name, rows in workbooks.sheets(content, MAX_LINES + 1) if rows}
    for rows in found.values():
        _check_size(len(rows), len(rows[0]))
    sheets = {name: [[_text(cell) for cell in cells] for cells in rows] for name, rows in found.items()}
    headed = (name for name, rows in sheets.items() if any(map(columns.is_header, rows[: columns.HEADER_WITHIN])))
    chosen, pasted = next(headed, next(iter(sheets), "")), io.StringIO()
    csv.writer(pasted, delimiter="\t").writerows(sheets.get(chosen, []))
    offer = read_text(pasted.getvalue())
    if len(sheets) > 1:
        offer.notes.append(f"Only the sheet “{chosen}” was read.")
    return offer


def _text(cell: object) -> str:
    return f"{cell:g}" if isinstance(cell, float) else str(cell)


def _separator(text: str, lines: Sequence[str]) -> str:
    """Empty for a list. One "Clipping, cutting" among plain names is a name."""
    if header := spreadsheets.find_header(text, columns.is_header, columns.HEADER_WITHIN):
        return header.separator
    written = [names.split_marker(line.strip())[2].strip() for line in lines if line.strip()]
    if any("\t" in line for line in written):
        return "\t"
    for separator in ";|,":
        rows = [cells for cells in csv.reader(filter(str.strip, lines), delimiter=separator) if cells]
        split = [cells for cells in rows if len(cells) > 1]
        firsts = [cells[0].strip() for cells in split]
        repeats = "" in firsts or len(set(firsts)) < len(firsts)
        if len(split) > max(1, len(rows) / 2) and (repeats or len(split) == len(rows)):
            return separator
    return ""


def _cells(text: str, separator: str) -> list[list[str]]:
    lines = (line.rstrip(" \n") + "\n" for line in io.StringIO(text, newline=None))
    rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    _check_size(len(rows), max(map(len, rows)))
    return [[] if cells[:1] == ["sep="] else cells for cells in rows]


def _only_cell(line: str) -> str:
    """A list that was saved from a spreadsheet may have quotes, and empty cells to its right."""
    line = line.rstrip("\t ,;")
    return re.sub(r'^(\s*)"(.*)"$', lambda found: found[1] + found[2].replace('""', '"'), line)


def _check_size(lines: int, cells: int) -> None:
    if lines > MAX_LINES or cells > MAX_COLUMNS:
        raise Refusal(f"A list or table of labels can have up to {MAX_LINES:,} lines and {MAX_COLUMNS} columns.")


def _checked(offer: Offer) -> Offer:
    if not (offer.entries or offer.event_types):
        raise Refusal(" ".join(["No labels were found.", *offer.notes]))
    _check_size(len(offer.entries), 0)
    return offer
