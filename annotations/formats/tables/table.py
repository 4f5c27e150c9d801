"""Finds a table in a grid: its header, its rows, and what each column holds."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import filterfalse
from typing import NamedTuple

from annotations.errors import Refusal
from annotations.formats.csv import is_detail
from annotations.formats.label_studio.config import control_key, level_named
from annotations.formats.label_studio.limits import MAX_CONTROLS
from annotations.formats.listings import Answers, NotLabels, Unclear, Unit
from annotations.formats.tables import cells
from annotations.formats.tables.grids import Cells, Grid
from annotations.formats.tables.headings import TIME_ROLES, role_of, unit_of

STATUSES = {"start", "stop", "point", "state"}
_REMARK = re.compile(r"#(?![A-Z/0]+[!?]?$)")  # but not a spreadsheet's #REF!
_SUMMARY = re.compile(r"((grand |sub)?totals?|sum|average|mean)\b.{0,20}", re.IGNORECASE)
_HOW = "Say what its columns hold (--column HEADING=ROLE)."


class Row(NamedTuple):
    line: int
    cells: Cells


@dataclass
class Column:
    index: int
    heading: str
    role: str = ""
    unit: Unit | None = None
    values: dict[str, None] = field(default_factory=dict)  # each once, in order, without blanks


@dataclass(frozen=True)
class Header:
    grid: Grid
    index: int  # of the row above the first of the table's
    headings: Cells


def find_header(ways: list[Grid], answers: Answers) -> Header | None:
    """A row that names a time is the surest. Without one, the table starts at the first row that has a time."""
    said = {control_key(heading) for heading, role in answers.columns.items() if role == "start"}
    found = []
    for grid in ways:
        filled = [(index, row) for index, row in enumerate(grid.head) if sum(map(bool, row)) > 1]
        for index, row in filled:
            names_time = any(role_of(cell) == "start" or control_key(cell) in said for cell in row)
            if names_time and not any(map(cells.is_time, row)):
                times = sum(cells.is_time(cell) for _, below in filled[:40] for cell in below)
                if times or grid.separator != " ":
                    found.append(((0, grid.separator == " ", not times, index), Header(grid, index, row)))
                    break
        for place, (index, row) in enumerate(filled):
            if times := sum(map(cells.is_time, row)):
                above_index, above = filled[place - 1] if place else (index - 1, [])
                if len(above) < len(row):
                    above_index, above = index - 1, [f"column {number + 1}" for number in range(len(row))]
                found.append(((1, grid.separator == " ", False, -times), Header(grid, above_index, above)))
                break
    return min(found, key=lambda each: each[0])[1] if found else None


class Table:
    def __init__(self, header: Header, answers: Answers) -> None:
        self.header, self.answers, self.notes = header, answers, list[str]()
        if len(header.headings) > MAX_CONTROLS and any(header.headings[MAX_CONTROLS:]):
            raise NotLabels(f"this table has more than {MAX_CONTROLS} columns.")
        self.columns = [
            Column(index, heading or f"column {index + 1}", role_of(heading), unit_of(heading))
            for index, heading in enumerate(header.headings[:MAX_CONTROLS])
        ]
        if self.first("part_start"):  # Scopeline's own, in which a field of noughts and ones is no event
            for column in (each for each in self.columns if is_detail(each.heading)):
                column.role = "ignore"
        self.rows: list[Row] = []
        self._follow(answers)
        self._fill(header.grid.head)

    def read(self) -> None:
        """Until now only its first rows were seen, so that a large table of something else costs nothing."""
        if not self.first("start") or not self.of("label", "level", "event", "flag", "end", "duration"):
            raise NotLabels(f"this is not a Label Studio export, and no times with labels were found in it. {_HOW}")
        self._fill(self.header.grid.rows())
        if not self.rows:
            raise NotLabels("this table has a header, but no rows.")
        if not self.has_labels:
            problem = Unclear if self._has_stretches else NotLabels
            raise problem(f"it is not clear which column holds the labels. {_HOW}")
        for row in self.rows:
            if any(row.cells[len(self.columns) :]):
                raise Refusal(
                    f"row {row.line} has more cells than the header. Put quotes around a cell with a separator."
                )
        keys = [control_key(column.heading) for column in self.columns if column.values]
        for column in self.columns:
            if column.role not in ("", "ignore") and keys.count(control_key(column.heading)) > 1:
                raise Refusal(f"it has two columns named “{column.heading}”. Remove or rename one.")
        if unread := [column.heading for column in self.columns if not column.role and column.values]:
            self.notes.append(f"these columns were not read: {', '.join(unread)}.")

    def of(self, *roles: str) -> list[Column]:
        return [column for column in self.columns if column.role in roles]

    def first(self, *roles: str) -> Column | None:
        return next(iter(self.of(*roles)), None)

    @property
    def has_labels(self) -> bool:
        return any(column.values for column in self.of("label", "level", "event", "flag"))

    @cached_property
    def levels(self) -> list[Column]:
        """The columns that make a label, coarsest first."""
        columns, chosen = self.of("level") + self.of("label"), list(map(control_key, self.answers.levels))
        if all(control_key(column.heading) in chosen for column in columns):
            return sorted(columns, key=lambda column: chosen.index(control_key(column.heading)))
        if all(level_named(column.heading) is not None for column in columns):
            return sorted(columns, key=lambda column: level_named(column.heading) or 0)
        return columns

    @cached_property
    def decimal_mark(self) -> str:
        columns = self.of(*TIME_ROLES, "part_start", "part_end")
        are_whole = all((each.unit or self.answers.time_unit) in ("frames", "milliseconds") for each in columns)
        values = (value for column in columns for value in column.values)
        return cells.decimal_mark(values, self.header.grid.separator, are_whole=are_whole)

    def above(self, role: str) -> str:
        """BORIS writes facts about an observation in rows above its table."""
        rows = self.header.grid.head[: max(0, self.header.index)]
        return next((row[1] for row in rows if len(row) > 1 and role_of(row[0]) == role), "")

    @property
    def _has_stretches(self) -> bool:
        """A theatre list has starts and ends too, and names the surgeon."""
        return bool(self.of("end", "duration")) and not self.of("surgeon")

    def _follow(self, answers: Answers) -> None:
        said: dict[str, str] = {control_key(name): "label" for name in answers.levels}
        if any(control_key(column.heading) in said for column in self.columns):
            for column in self.of("label", "level", "tool"):
                column.role = ""
        said |= {control_key(name): "event" for name in answers.events}
        said |= {control_key(heading): role for heading, role in answers.columns.items()}
        self._said = [column for column in self.columns if control_key(column.heading) in said]
        for column in self._said:
            column.role = said[control_key(column.heading)]
        self._named = [column.role for column in self.columns]

    def _fill(self, rows: list[Cells]) -> None:
        for column, role in zip(self.columns, self._named, strict=True):
            column.role = role
        self.notes.clear()
        self.rows = list(self._body(rows))
        for column in self.columns:
            seen = dict.fromkeys(row.cells[column.index] for row in self.rows)
            column.values = {value: None for value in seen if not cells.is_blank(value)}
        self._settle_times()
        self._settle_labels()

    def _body(self, rows: list[Cells]) -> Iterator[Row]:
        """Without repeated headers, units, totals and remarks."""
        times, width = self.of(*TIME_ROLES), len(self.columns)
        for line, row in enumerate(rows[self.header.index + 1 :], self.header.index + 2):
            first = next(filterfalse(cells.is_blank, row), "")
            row = row + [""] * (width - len(row))
            if not first or row[:width] == self.header.headings:
                continue
            if not times or (first[0].isdigit() and row[times[0].index][:1].isdigit()):
                yield Row(line, row)
            elif line == self.header.index + 2 and (units := _units(row, times)):
                for column, unit in zip(times, units, strict=True):
                    column.unit = column.unit or unit
            elif self._is_total(row, first):
                self.notes.append(f"row {line} was taken for a total, and left out.")
            elif not cells.is_time(row[times[0].index]) and (sum(map(bool, row)) == 1 or _REMARK.match(first)):
                self.notes.append(f"row {line} has no time; left out.")
            else:
                yield Row(line, row)

    def _is_total(self, row: Cells, first: str) -> bool:
        """“Total mesorectal excision” is a label, and has a start."""
        has_start = all(cells.is_time(row[each.index]) for each in self.of("start"))
        return _SUMMARY.fullmatch(first) is not None and (first.rstrip(":").isalpha() or not has_start)

    def _settle_times(self) -> None:
        """Of several columns for one time, the user's is kept, or else the first that is not in frames."""
        if not self.of(*TIME_ROLES) and self.header.headings[0] == "column 1":
            timed = [each for each in self.columns if each.values and all(map(cells.is_time, each.values))]
            if len(timed) == 2 and len(self.columns) == 3 and self._rises(*timed):
                timed[0].role, timed[1].role = "start", "end"
        for role in TIME_ROLES:
            columns = self.of(role)
            columns.sort(key=lambda each: (each not in self._said, not each.values, each.unit == "frames"))
            for column in columns[1:]:
                column.role = "ignore"
        for column in self.of("end", "duration"):
            if not column.values:
                column.role = "ignore"
        for column in self.of("duration") if self.of("end") else ():
            column.role = "ignore"

    def _rises(self, start: Column, end: Column) -> bool:
        pairs = ((cells.time(row.cells[each.index].replace(",", ".")) for each in (start, end)) for row in self.rows)
        return all(type(one) is type(other) and one is not None and one <= other for one, other in pairs)  # type: ignore[operator]

    def _settle_labels(self) -> None:
        for column in self.of("status"):
            column.role = "" if STATUSES.isdisjoint(map(control_key, column.values)) else "status"
        for column in self.of("tool"):
            column.role = "label" if self.of("label", "level") else "event"
        plain = [
            column for column in self.of("label") if column not in self._said and role_of(column.heading) == "label"
        ]
        for column in sorted(plain, key=lambda each: control_key(each.heading) in ("name", "value"))[1:]:
            column.role = ""
        unknown = [column for column in self.of("") if column.values]
        ticks = [each for each in (*unknown, *self.of("event")) if all(cells.tick(v) is not None for v in each.values)]
        if len(ticks) > 1:  # among others like it, one with a slip is refused at that row
            ticks += [each for each in unknown if each not in ticks and _is_nearly_ticks(each)]
        words = [column for column in unknown if column not in ticks and not all(map(cells.is_time, column.values))]
        # Beside measurements, as in a robot's log, a column of noughts and ones is no label.
        is_log = not self.has_labels and len(unknown) - len(ticks) - len(words) > 1
        for column in ticks:
            if column.values and not is_log and not self.of("observation", "status"):
                column.role = "flag"
        if len(words) == 1 and self._has_stretches and not self.of("label", "level", "event"):
            words[0].role = "label"


def _units(row: Cells, times: list[Column]) -> list[Unit | None]:
    """Empty unless this is a second row of headings."""
    if any(map(cells.is_time, row)) or all(cells.is_blank(row[column.index]) for column in times):
        return []
    return [unit_of(row[column.index]) for column in times]


def _is_nearly_ticks(column: Column) -> bool:
    return {"0", "1"} < column.values.keys() and len(column.values) == 3
