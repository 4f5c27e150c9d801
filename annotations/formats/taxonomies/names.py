"""Names as people type them into lists and tables, and the labels that they make."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from annotations.errors import Refusal
from annotations.taxonomy.adding import Entry
from annotations.taxonomy.paths import LabelPath, parse_path, starts_with

_MARKER = re.compile(
    r"""(?: (?P<dash>[-\u2010-\u2015\u2212]+(?![\d.]))
          | (?P<bullet>[•◦▪▫■□●○‣\u2043·§Ø➢➤►✓\uf000-\uf0ff] | [*+](?=\s) | o(?=\t|\s\s|\s[A-Z]) | \#+(?=\s))
          | (?P<outline>\d{1,3}(?:\.\d{1,3})+(?:[.)]|(?=\s(?![cm]m\b))))
          | (?P<number>\(?\d{1,3}(?:\)|\.(?!\d)|(?=\t)|\s[-\u2013\u2014](?=\s)|:(?=\s)))
          | (?P<letter>\(?(?:[a-zA-Z]|[ivx]{2,5}|[IVX]{2,5})(?:\)|\.(?=\s)))
        )\s*""",
    re.VERBOSE,
)
_TITLE = re.compile(r"\b(taxonomy|ontology|labels|phases|steps|tasks|actions|list)\b|^(label|phase|step|name)$", re.I)
_ARROW = re.compile(r"\s*(?:[\u203a»→]|\s-?>\s)\s*")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u00ad\u2060\ufeff"))
_DOT_IN_A_NAME = re.compile(r"\w\.\s+\w|\d\.\d")


@dataclass(frozen=True)
class Row:
    line: int
    names: Sequence[str]
    texts: dict[str, str] = field(default_factory=dict)


def visible(text: str) -> str:
    return text.translate(_INVISIBLE)


def names_a_list(text: str) -> bool:
    return _TITLE.search(text) is not None


def split_marker(text: str) -> tuple[str, str, str]:
    """The kind of bullet or number that it starts with, that marker itself, and the rest."""
    if found := _MARKER.match(text):
        return found.lastgroup or "", found[0].strip(), text[found.end() :]
    return "", "", text


def entries(rows: Sequence[Row]) -> Iterator[Entry]:
    spaced_dots_are_levels = all(len(row.names) == 1 for row in rows) and (
        sum(row.names[0].count(". ") > 0 for row in rows) > max(1, len(rows) / 2)
    )
    for row in rows:
        try:
            yield Entry(_path(row.names, spaced_dots_are_levels=spaced_dots_are_levels), row.texts)
        except Refusal as refusal:
            raise Refusal(f"Line {row.line}: {refusal}") from refusal


def _path(names: Sequence[str], *, spaced_dots_are_levels: bool) -> LabelPath:
    path: LabelPath = ()
    for written in names:
        name = written.strip(" *").removesuffix(":")
        if _DOT_IN_A_NAME.search(name) and not spaced_dots_are_levels:
            raise Refusal(
                f"“{name[:80]}” has a dot, which would start a new level. "
                "Take the dot out, or write the levels without spaces, as in Phase.Task."
            )
        own = parse_path(_ARROW.sub(".", name))
        path = own if len(own) > len(path) and starts_with(own, path) else (*path, *own)
    return parse_path(".".join(path))
