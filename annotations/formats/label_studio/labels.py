"""Finds or adds the project's label for each text that an export uses."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from annotations.models import Label
from annotations.taxonomy.lookup import Taxonomy
from annotations.taxonomy.paths import LabelPath, name_key, parse_path, path_key

_COMMA = re.compile(r"(?<!\d),(?![^(]*\))|,(?!\d)(?![^(]*\))")  # not within brackets or a number


@dataclass
class Adopted:
    ids: dict[str, int] = field(default_factory=dict)
    new: dict[str, str] = field(default_factory=dict)  # the text, and the label that was added for it
    respelled: dict[str, str] = field(default_factory=dict)
    look_alikes: dict[str, list[tuple[str, str]]] = field(default_factory=dict)  # the text; a name and a known one


def adopt(texts: Collection[str], taxonomy: Taxonomy, meant: Mapping[str, str]) -> Adopted:
    adopted, commas = Adopted(), _commas_separate_levels(texts, taxonomy)
    for text in texts:
        typed = meant.get(text, "").strip() or text
        if not (label := find_label(typed, taxonomy)):
            path = _split_at_commas(typed) if commas and text not in meant else parse_path(typed)
            if look_alikes := taxonomy.near_duplicates(path):
                adopted.look_alikes[text] = look_alikes
            label = taxonomy.add(path)
            adopted.new[text] = str(label)
        if str(label) != text:
            adopted.respelled[text] = str(label)
        adopted.ids[text] = label.pk
    return adopted


def find_label(text: str, taxonomy: Taxonomy) -> Label | None:
    return taxonomy.find(parse_path(text)) or (taxonomy.find(_split_at_commas(text)) if "," in text else None)


def _commas_separate_levels(texts: Collection[str], taxonomy: Taxonomy) -> bool:
    """One "Clipping, cutting" among plain names is a name. Among dotted ones, so is every comma."""
    with_commas = [text for text in texts if _COMMA.search(text)]
    if not with_commas or any(len(parse_path(text)) > 1 for text in texts):
        return False
    # A short case may show few labels, so the project's own count too.
    known = [label.path for label in taxonomy.labels.values()]
    paths = {path_key(path): path for path in (*known, *map(_split_at_commas, texts))}.values()
    parents = {name_key(path[0]) for path in paths if len(path) > 1}
    return sum(name_key(path[0]) in parents for path in paths) > len(paths) / 2


def _split_at_commas(text: str) -> LabelPath:
    return tuple(name for piece in _COMMA.split(text) if piece.strip(". ") for name in parse_path(piece)) or (text,)
