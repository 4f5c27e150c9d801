"""A list whose levels show in its indentation, or else in its bullets and numbers."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

from annotations.errors import Refusal
from annotations.formats.taxonomies.names import Row, names_a_list, split_marker

MAX_TITLE_LINES = 3
_RULE = re.compile(r"[\W_]*")
_BARE_NUMBER = re.compile(r"(\d{1,3})\s+(?=\w)")


@dataclass(frozen=True)
class Item:
    line: int
    indent: int
    style: str  # of its bullet or number
    name: str


def read(lines: Sequence[str], notes: list[str]) -> list[Row]:
    items = list(_items(lines))
    title = _title(items)
    notes += [f"Line {each.line}, “{each.name}”, was taken for a title." for each in title]
    return list(_nested(items[len(title) :]))


def _items(lines: Sequence[str]) -> Iterator[Item]:
    margins = [line[: len(line) - len(line.lstrip())] for line in lines]
    tab = _usual_step([len(margin) for margin in margins if "\t" not in margin])
    written = [(number, line.strip()) for number, line in enumerate(lines, 1) if not _RULE.fullmatch(line)]
    # "30 degree scope" is a name, so numbers without punctuation must count up from 1.
    bare = [int(found[1]) for _, text in written if (found := _BARE_NUMBER.match(text))]
    is_counted = bare[:2] in ([1, 2], [0, 1], [1, 1]) or (bare == [1] and any(t[:3] == "1.1" for _, t in written))
    letter = ""
    for number, text in written:
        style, marker, name = split_marker(text)
        if not style and is_counted and (found := _BARE_NUMBER.match(text)):
            style, name = "number", text[found.end() :]
        elif style == "bullet":
            style = marker
        elif style == "outline":
            depth = marker.removesuffix(".0").rstrip(".)").count(".")
            style = f"outline {depth}" if depth else "number"
        elif style == "letter":
            own = marker.strip("().")
            is_roman = len(own) > 1 or (own in "ivxIVX" and letter != chr(ord(own) - 1))
            style, letter = f"{'roman' if is_roman else 'letter'} {own.isupper()}", letter if is_roman else own
        yield Item(number, len(margins[number - 1].replace("\t", " " * tab)), style, name.strip())


def _usual_step(indents: list[int]) -> int:
    """One line with one space too many is a slip."""
    steps = Counter(after - before for before, after in pairwise(indents) if after > before)
    steps[1] -= 1
    return next((step for step, _ in (+steps).most_common(1)), 4)


def _title(items: list[Item]) -> list[Item]:
    """Lines at the top that say that they are a title, or that stand apart from a list with a shape of its own."""
    if len(items) < 2 or items[0].style not in ("", "#"):
        return []
    first, rest = items[0], items[1:]
    block = [each for _, each in takewhile(lambda pair: pair[1].line == first.line + pair[0], enumerate(items))]
    is_plain = all((each.indent, each.style) == (first.indent, first.style) for each in block)
    stands_apart = is_plain and len(block) <= min(MAX_TITLE_LINES, len(items) - 1)
    has_peers = any(each.style == first.style and each.indent <= first.indent for each in rest)
    is_parent = rest[0].indent > first.indent or (rest[0].style != first.style and has_peers and not stands_apart)
    if names_a_list(first.name) and not (is_parent and has_peers):
        return block if stands_apart else [first]
    below = items[len(block) :]
    has_shape = any(each.indent > below[0].indent or each.style or "." in each.name for each in below)
    has_gaps = any(after.line > before.line + 1 for before, after in pairwise(below))
    return block if stands_apart and has_shape and not has_gaps and not is_parent else []


def _nested(items: list[Item]) -> Iterator[Row]:
    slack = min(1, _usual_step([each.indent for each in items]) - 1)
    is_flush = all(abs(each.indent - items[0].indent) <= slack for each in items)
    above: list[Item] = []
    for written in items:
        level = next((each.indent for each in above if abs(each.indent - written.indent) <= slack), None)
        if level is None and above and written.indent < above[-1].indent:
            raise Refusal(f"Line {written.line}: “{written.name}” is not indented like any line that it could follow.")
        item = written if level is None else replace(written, indent=level)
        above = [each for each in above if each.indent <= item.indent]
        beside = [each for each in above if each.indent == item.indent]
        sibling = next((each for each in beside if each.style == item.style), None)
        if beside and not sibling:
            heads_others = not beside[-1].style or beside[-1].style[0] == "#" or item.style.startswith("outline")
            if not item.style and beside[-1].style[0] != "#":
                sibling = beside[0]
            elif not (is_flush or heads_others):
                sibling = beside[-1]
        above = [*(above[: above.index(sibling)] if sibling else above), item]
        yield Row(item.line, [each.name for each in above])
