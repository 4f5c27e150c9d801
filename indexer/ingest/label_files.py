"""Reads tables and ELAN files, each as the user has said, now or of the last one like it."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice
from pathlib import PurePath
from typing import Any

import msgspec

from annotations.formats import elan
from annotations.formats.label_studio.config import control_key
from annotations.formats.label_studio.controls import Wishes
from annotations.formats.label_studio.file_names import match_key
from annotations.formats.label_studio.reading import Original, naming
from annotations.formats.listings import Answers, Listing, NotLabels
from annotations.formats.tables import reading as tables
from annotations.formats.tables.table import Column, Table
from annotations.models import Case, Project
from annotations.taxonomy.lookup import Taxonomy

_TITLES: dict[str, str] = {
    "start": "Start, time or frame",
    "end": "End",
    "duration": "Duration",
    "label": "Label, or a level of it",
    "event": "Names of events",
    "flag": "One event, as 0 or 1",
    "track": "The tier of each row",
    "case": "Case",
    "video": "Video file",
    "ignore": "Nothing to import",
}
_SHOWN_AS = {"level": "label", "observation": "case", "surgeon": "ignore", "": "ignore"}


@dataclass
class ShownTable:
    """For the preview, which offers to change what each column holds."""

    files: list[str] = field(default_factory=list)
    columns: list[dict[str, Any]] = field(default_factory=list)


class LabelFiles:
    def __init__(self, project: Project, said: dict[str, Any]) -> None:
        self._project, self._said, self._taxonomy = project, said, Taxonomy(project)
        self._earlier = cache(self._last_answers)
        self.shown: dict[str, ShownTable] = {}

    def read(self, original: Original) -> list[Listing]:
        with naming(original.name):
            if PurePath(original.name).suffix.lower() == ".eaf":
                document = elan.Document(original)
                answers = self._answers(original, document.tiers)
                return [replace(document.listing(self._wishes(answers)), read_as=_kept(answers, document.tiers))]
            found, refusals = list[Listing](), list[NotLabels]()
            sheets = tables.find_tables(original, lambda headings: self._answers(original, headings))
            alike = Counter(_layout(table.header.headings) for table in sheets)
            for table in sheets:
                try:
                    read_as = _kept(table.answers, table.header.headings)
                    listings = tables.listings(original, table, self._wishes(table.answers))
                    # Sheets with the same headings are named after their cases or videos.
                    named = [table.header.grid.sheet] if alike[_layout(table.header.headings)] > 1 else []
                    for each in listings:
                        found.append(replace(each, read_as=read_as, videos=each.videos or ([] if each.case else named)))
                except NotLabels as refusal:
                    refusals.append(refusal)
                finally:
                    self._show(original, table)
            if not found:
                raise refusals[0]
            return found

    def _wishes(self, answers: Answers) -> Wishes:
        return Wishes.of(self._taxonomy, answers.levels, answers.events)

    def _answers(self, original: Original, headings: list[str]) -> Answers:
        """Rates, units and zeros may differ between files with the same headings. What the columns hold does not."""
        layout = _layout(headings)
        alike, same = self._earlier("read_as__layout", layout), self._earlier("sha256", original.sha256)
        kept: dict[str, Any] = {name: alike[name] for name in ("levels", "events", "columns") if name in alike}
        kept |= {f"usual_{name}": alike[name] for name in ("frame_rate", "time_unit") if name in alike}
        answers = kept | same | self._said
        answers["columns"] = kept.get("columns", {}) | same.get("columns", {}) | self._said.get("columns", {})
        return msgspec.convert(answers, Answers)

    def _last_answers(self, lookup: str, value: str) -> dict[str, Any]:
        exports = self._project.source_exports.filter(**{lookup: value}).order_by("pk")
        return {name: said for each in exports.values_list("read_as", flat=True) for name, said in each.items()}

    def _show(self, original: Original, table: Table) -> None:
        shown = self.shown.setdefault(_layout(table.header.headings), ShownTable())
        shown.files += [] if original.name in shown.files else [original.name]
        shown.columns = shown.columns or [_shown(column) for column in table.columns if column.values]


def read_again(case: Case) -> list[Listing]:
    """The tables that a case was made from before it had parts to spread them over."""
    files, listings = LabelFiles(case.project, {}), list[Listing]()
    for export in case.source_exports.order_by("pk"):
        found = files.read(Original.of(export.name, bytes(export.content)))
        own = [each for each in found if match_key(case.name) in map(match_key, (each.case, *each.videos))]
        listings += own or (found if len(found) == 1 else [])
    return listings


def _shown(column: Column) -> dict[str, Any]:
    """A column that only BORIS or Scopeline writes has a role that nobody can give."""
    role = _SHOWN_AS.get(column.role, column.role)
    own = {} if role in _TITLES else {"": "What its heading says"}
    return {
        "heading": column.heading,
        "role": "" if own else role,
        "options": list((own | _TITLES).items()),
        "sample": ", ".join(value[:30] for value in islice(column.values, 3)),
    }


def _kept(answers: Answers, headings: list[str]) -> dict[str, object]:
    kept = {name: said for name, said in msgspec.to_builtins(answers).items() if not name.startswith("usual_")}
    return kept and kept | {"layout": _layout(headings)}


def _layout(headings: list[str]) -> str:
    return hashlib.sha256(repr(sorted(filter(None, map(control_key, headings)))).encode()).hexdigest()[:16]
