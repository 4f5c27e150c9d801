"""What the name of a file, a folder or a case may be made of."""

import unicodedata

# Controls, bytes that were not text, and line breaks.
_UNFIT = frozenset({"Cc", "Cs", "Zl", "Zp"})


def is_one_line(text: str) -> bool:
    """Unlike `str.isprintable`, this allows every space and joiner, as in the name of a macOS screen recording."""
    return _UNFIT.isdisjoint(map(unicodedata.category, text))
