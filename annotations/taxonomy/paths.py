"""Label paths as text."""

import re
import unicodedata
from collections.abc import Sequence

from annotations.errors import Refusal

LabelPath = tuple[str, ...]

MAX_LEVELS = 6
MAX_LENGTH = 300
LEVEL_NAMES = ("Phase", "Task", "Action", *(f"Level {number}" for number in range(4, MAX_LEVELS + 1)))

# The dots of a leading number ("2.1. Clipping") belong to the name; any other dot starts the next level.
_NAME = re.compile(r"(?:\s*\d+\.)*[^.]+")


def parse_path(text: str) -> LabelPath:
    if len(text) > MAX_LENGTH:
        raise Refusal(f"The label “{text[:40]}…” is longer than {MAX_LENGTH} characters.")
    tidy = re.sub(r"( ?\.)+", ".", " ".join(unicodedata.normalize("NFC", text).split()))
    path = tuple(name.strip() for name in _NAME.findall(tidy))
    if not path:
        raise Refusal(f"The label “{text}” has no name.")
    if len(path) > MAX_LEVELS:
        raise Refusal(f"The label “{text}” has more than {MAX_LEVELS} levels.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in "".join(path)):
        raise Refusal(f"The label {text!a} holds a character that is not text.")
    return path


def name_key(name: str) -> str:
    """Equal for names that differ only in letter case or spacing."""
    return "".join(name.casefold().split())


def path_key(path: Sequence[str]) -> str:
    return ".".join(map(name_key, path))


def starts_with(path: Sequence[str], prefix: Sequence[str]) -> bool:
    return path_key(path[: len(prefix)]) == path_key(prefix)


def prefixes(path: Sequence[str]) -> list[LabelPath]:
    """Its phase, its task and so on, down to itself."""
    return [tuple(path[: depth + 1]) for depth in range(len(path))]


def title(path: Sequence[str]) -> str:
    return " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} ".join(path)
