"""Reads the tables of a file into a listing for each case and video that they name."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import PureWindowsPath

from annotations.formats.label_studio.controls import Wishes
from annotations.formats.label_studio.marks import microseconds
from annotations.formats.label_studio.reading import Annotation, Original
from annotations.formats.listings import Answers, Listing, NotLabels, Recording
from annotations.formats.tables import cells
from annotations.formats.tables.grids import grids
from annotations.formats.tables.layouts import Layout
from annotations.formats.tables.table import Row, Table, find_header


def find_tables(original: Original, answers_for: Callable[[list[str]], Answers]) -> list[Table]:
    """One for each sheet that has one. `answers_for` gives what the user has said of tables with some headings."""
    headers = filter(None, (find_header(ways, answers_for([])) for ways in grids(original)))
    if tables := [Table(header, answers_for(header.headings)) for header in headers]:
        return tables
    raise NotLabels("this is not a Label Studio export, nor a table with times.")


def listings(original: Original, table: Table, wishes: Wishes) -> Iterator[Listing]:
    table.read()
    observation = table.above("observation")
    is_observed = bool(observation or table.first("observation"))
    groups: dict[tuple[str, str], list[Row]] = defaultdict(list)
    names = zip(_filled_down(table, "case", "observation"), _filled_down(table, "video"), strict=True)
    videos: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for row, (case, video) in zip(table.rows, names, strict=True):
        # BORIS counts on through an observation's videos. Any other table starts again with each.
        group = case or observation, "" if is_observed else video
        groups[group].append(row)
        videos[group][video] = None
    for group, rows in groups.items():
        key = hashlib.sha256(repr((original.name, table.header.grid.sheet, group)).encode()).hexdigest()[:12]
        start, part_start = (_seconds(table, rows[0], role) for role in ("start", "part_start"))
        yield Listing(
            original,
            partial(_annotation, table, rows, key, wishes),
            case=group[0],
            videos=[PureWindowsPath(video).name for video in videos[group] if video],
            length_us=_seconds(table, rows[0], "total") or 0,
            offset_us=None if start is None or part_start is None else start - part_start,
            is_observation=is_observed,
        )


def _annotation(table: Table, rows: list[Row], key: str, wishes: Wishes, recording: Recording) -> Annotation:
    return Layout(table, rows, recording).annotation(key, wishes)


def _filled_down(table: Table, *roles: str) -> Iterator[str]:
    """People write a case's name once, beside its first row."""
    column, name = table.first(*roles), ""
    for row in table.rows:
        if column and row.cells[column.index]:
            name = cells.text(row.cells[column.index])
        yield name


def _seconds(table: Table, row: Row, role: str) -> int | None:
    column = table.first(role) if table.first("part_start", "total") else None
    value = cells.time(row.cells[column.index], table.decimal_mark) if column else None
    return microseconds(value) if isinstance(value, float) else None
