"""Whether two files may be one recording, though their names differ."""

import re
from difflib import SequenceMatcher

from annotations.formats.label_studio.file_names import match_key

_LEAST_LIKENESS = 0.8


def nearly_match(one: str, other: str) -> bool:
    """A slip, other separators or added words. Names that differ in a number are of different parts."""
    short, long = sorted((_words(one), _words(other)), key=len)
    if any(long[start : start + len(short)] == short for start in range(len(long) - len(short) + 1)):
        return True
    if list(filter(str.isdecimal, short)) != list(filter(str.isdecimal, long)):
        return False
    return SequenceMatcher(None, "".join(short), "".join(long)).ratio() >= _LEAST_LIKENESS


def _words(name: str) -> list[str]:
    """Runs of letters, and numbers without their leading zeros."""
    return [word.lstrip("0") or "0" for word in re.findall(r"\d+|[^\W\d_]+", match_key(name))]
