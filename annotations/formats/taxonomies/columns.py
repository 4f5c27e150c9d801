"""A table with a column for each level, and perhaps for definitions and rules."""

import re
from collections.abc import Iterator, Sequence

from annotations.errors import Refusal
from annotations.formats.label_studio.config import control_key, level_named
from annotations.formats.tables.headings import role_of
from annotations.formats.taxonomies.names import Row, names_a_list, split_marker
from annotations.taxonomy.paths import path_key

Cells = Sequence[str]

HEADER_WITHIN = 20
MOST_WORDS = 8
_HEADINGS = {
    "meaning": re.compile(r"\w*(definition|description|meaning)s?"),
    "starts": re.compile(r"(start|begin)s?(rule|when|with|at|point|criteri\w+|definition|trigger)?s?"),
    "ends": re.compile(r"(end|stop)s?(rule|when|with|at|point|criteri\w+|definition|trigger)?s?"),
    "level": re.compile(r"(sub)?(category|group|stage)|(label|class)name"),
    "parent": re.compile(r"parent\w*|level|depth"),
}


def is_header(cells: Cells) -> bool:
    roles = [_role(cell) for cell in cells if cell.strip()]
    return "level" in roles and sum(map(bool, roles)) > 1


def read(table: Sequence[Cells], notes: list[str]) -> list[Row]:
    width = max(map(len, table), default=0)
    rows = [(line, [*map(str.strip, cells), *[""] * (width - len(cells))]) for line, cells in enumerate(table, 1)]
    rows = [(line, cells) for line, cells in rows if re.search(r"[^\W_]", "".join(cells))]
    at = next((at for at, (_, cells) in enumerate(rows[:HEADER_WITHIN]) if is_header(cells)), None)
    if at is None and rows and all(rows[0][1]) and "level" in map(_role, rows[0][1]):
        at = 0
    if at is None:
        has_title = len(rows) > 1 and sum(map(bool, rows[0][1])) == 1 and names_a_list("".join(rows[0][1]))
        title, header, body = rows[:has_title], [], rows[has_title:]
    else:
        title, header = rows[:at], rows[at][1]
        body = [(line, cells) for line, cells in rows[at + 1 :] if cells != header]
    notes += [f"Line {line}, “{' '.join(filter(None, cells))}”, was taken for a title." for line, cells in title]
    filled = [column for column in range(width) if any(cells[column] for _, cells in body)]
    named = [column for column in filled if any(re.search(r"[^\W\d]", cells[column]) for _, cells in body)]
    if not header:
        _refuse_sentences(body)
        return list(_filled_down(body, named, {}))

    roles = {column: _role(header[column]) for column in filled}
    if parent := next((header[column] for column, role in roles.items() if role == "parent"), None):
        raise Refusal(f"The column “{parent}” cannot be followed. Give each level a column, such as Phase and Task.")
    levels = _coarsest_first([column for column in named if roles[column] == "level"], header)
    texts = {role: column for column, role in reversed(roles.items()) if role in ("meaning", "starts", "ends")}
    if unused := [header[each] or f"column {each + 1}" for each in named if each not in (*levels, *texts.values())]:
        notes.append(f"Left out: {', '.join(unused)}. A level's heading is Phase, Task, Action, Label, Level 4 or so.")
    return list(_filled_down(body, levels, texts))


def _role(heading: str) -> str:
    key = control_key(re.sub(r"\(.*\)", "", heading))
    role = next((role for role in ("starts", "ends", *_HEADINGS) if _HEADINGS[role].fullmatch(key)), role_of(key))
    return "level" if role == "label" else role


def _coarsest_first(columns: list[int], header: Cells) -> list[int]:
    ranks = {column: level_named(header[column]) for column in columns}
    if None in ranks.values():
        ranks = {column: int(re.sub(r"\D", "", header[column])[:3] or 0) or None for column in columns}
    return columns if None in ranks.values() else sorted(columns, key=lambda column: ranks[column] or 0)


def _refuse_sentences(rows: list[tuple[int, list[str]]]) -> None:
    for line, cells in rows:
        if long := next((cell for cell in cells if len(cell.split()) > MOST_WORDS), None):
            raise Refusal(
                f"Line {line}: “{long[:60]}…” may be a definition or a name. "
                "Add a first row of headings, such as Phase, Task and Definition."
            )


def _filled_down(rows: list[tuple[int, list[str]]], levels: list[int], texts: dict[str, int]) -> Iterator[Row]:
    """A blank or merged cell before a name continues the one above it."""
    above = [""] * len(levels)
    for line, cells in rows:
        names = [_name(cells[column]) for column in levels]
        said = {role: cells[column] for role, column in texts.items()}
        if not any(names):
            if any(said.values()):
                raise Refusal(f"Line {line} has a definition or a rule, but no label.")
            continue
        for level in range(max(level for level, name in enumerate(names) if name)):
            if not names[level] and path_key(names[:level]) == path_key(above[:level]):
                names[level] = above[level]
        above = names
        yield Row(line, list(filter(None, names)), said)


def _name(cell: str) -> str:
    return "" if cell in ('"', "〃") else split_marker(cell)[2]
