"""The files that an import was given and did not use, so that none is passed over in silence."""

from collections import Counter, defaultdict
from pathlib import PurePath

from annotations.names import is_one_line

NAMED_PER_REASON = 20  # a folder may hold a picture of every frame
# What operating systems and office programs leave in folders. Nobody means to import it.
LITTER = ("._", "~$", ".ds_store", "__macosx", "thumbs.db", "desktop.ini")


class Unused:
    def __init__(self) -> None:
        self._names: dict[str, list[str]] = defaultdict(list)
        self._counts = Counter[str]()

    def add(self, name: str | PurePath, reason: str) -> None:
        """`reason` is a sentence, which starts in lower case because it follows the name."""
        if is_litter(PurePath(name)) or str(name) in self._names.get(reason, ()):
            return
        self._counts[reason] += 1
        if self._counts[reason] <= NAMED_PER_REASON:
            self._names[reason].append(str(name))

    def lines(self) -> list[str]:
        """One for each reason, with the files that it holds for."""
        lines = []
        for reason, names in self._names.items():
            more = self._counts[reason] - len(names)
            line = f"{', '.join(names)}{f' and {more:,} more' if more else ''}: {reason}"
            lines.append(printable(line))
        return lines


def printable(text: str) -> str:
    """A file's name may hold line breaks, or bytes that are not text."""
    return "".join(each if is_one_line(each) else "\N{REPLACEMENT CHARACTER}" for each in text)


def is_litter(name: PurePath) -> bool:
    return any(step.lower().startswith(LITTER) for step in name.parts)
