"""Which detail a heading of the details sheet names."""

import re
import unicodedata
from collections.abc import Iterable

from annotations.formats.csv import FIELD_PREFIX
from annotations.formats.tables.headings import SURGEON_HEADINGS
from annotations.models import CaseField

# The best name for each column comes first.
BUILT_IN = {
    "case": ["case", "casename", "caseid", "casenumber", "caseno"],
    "surgeon": SURGEON_HEADINGS,
    "date": ["operatedon", "operationdate", "dateofoperation", "dateofsurgery", "surgerydate", "date"],
    "tags": ["tags", "tag", "keywords"],
}


class Columns:
    def __init__(self, fields: Iterable[CaseField]) -> None:
        self.fields = list(fields)
        self.names = BUILT_IN | {
            field.key: [FIELD_PREFIX + letters(field.name), letters(field.name)] for field in self.fields
        }

    def find(self, cells: list[str]) -> dict[str, int]:
        """Where each is in this row."""
        keys = list(map(key, cells))
        found = {column: [name for name in names if name in keys] for column, names in self.names.items()}
        return {column: keys.index(names[0]) for column, names in found.items() if names}

    def is_header(self, cells: list[str]) -> bool:
        columns = self.find(cells)
        return "case" in columns and len(columns) > 1


def key(heading: str) -> str:
    """An export's prefix is kept, so that a field called Confidence is not taken from the timeline's column."""
    name = heading.strip().casefold()
    return FIELD_PREFIX * name.startswith(FIELD_PREFIX) + letters(name.removeprefix(FIELD_PREFIX))


def letters(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())
