"""Numbers, clock times and ticks, as people and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from annotations.errors import Refusal

BLANKS = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "\N{EN DASH}", "\N{EM DASH}"})
_TICKS = {
    **dict.fromkeys(("1", "1.0", "1.00", "1,0", "1,00", "true", "yes", "y", "x", "wahr", "vrai", "✓"), True),
    **dict.fromkeys(("0", "0.0", "0.00", "0,0", "0,00", "false", "no", "n", "falsch", "faux", *BLANKS), False),
}
_TYPESET = str.maketrans("\N{MINUS SIGN}\N{RIGHT SINGLE QUOTATION MARK}", "-'")
_NUMBER = re.compile(r"[-+]?(\d[\d.,' ]*|[.,]\d+)(e[-+]?\d{1,2})?")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1.234 is about one, or over a thousand
_CLOCK = re.compile(r"(\d[\d./-]{5,9}[ t])?(?:(\d{1,3}):)?(\d{1,4}):([0-5]?\d(?:[.,]\d+)?) ?([ap]m)?z?")
_TIMECODE = re.compile(r"(\d\d?):([0-5]\d):([0-5]\d)([:;])(\d{2,3})")
_AMOUNT = r"(?:(\d+(?:[.,]\d+)?) ?"
_SPELLED = re.compile(rf"{_AMOUNT}h ?)?{_AMOUNT}m(?:in)? ?)?{_AMOUNT}s(?:ec)? ?)?{_AMOUNT}ms)?")


class Clock(NamedTuple):
    seconds: float
    is_time_of_day: bool = False


class Timecode(NamedTuple):
    seconds: int
    frames: int
    drops_frames: bool

    def at(self, rate: float) -> float:
        """A timecode counts whole frames a second, so at 29.97 it runs slow unless it drops frame numbers."""
        nominal, minutes = round(rate), self.seconds // 60
        if self.frames >= nominal:
            raise Refusal(f"its timecodes reach frame {self.frames}, so give their frame rate (--frame-rate).")
        dropped = nominal // 15 * (minutes - minutes // 10) if self.drops_frames else 0
        return (self.seconds * nominal + self.frames - dropped) / (nominal / 1.001 if self.drops_frames else rate)


Time = float | Clock | Timecode  # a float is a bare number, in the unit of its column


def is_blank(cell: str) -> bool:
    return cell.casefold() in BLANKS


def tick(cell: str) -> bool | None:
    """None if the cell is neither a yes nor a no."""
    return _TICKS.get(cell if cell in _TICKS else _plain(cell))


def text(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running it as a formula."""
    return cell[1:] if re.match(r"'\s*[-=+@]", cell) else cell


def time(cell: str, decimal_mark: str = ".") -> Time | None:
    """None if the cell holds no time."""
    if cell.isdecimal():
        return float(cell)
    cell = _plain(cell)
    if _NUMBER.fullmatch(cell):
        whole, _, fraction = cell.partition(decimal_mark)
        if not re.fullmatch(r"[-+]?(\d*|\d{1,3}(\D\d{3})+)(e.*)?", whole):
            return None
        try:
            return float(re.sub(r"[.,' ]", "", whole) + (f".{fraction}" if fraction else ""))
        except ValueError:
            return None
    if found := _TIMECODE.fullmatch(cell):
        hours, minutes, seconds, mark, frames = found.groups()
        whole_seconds = int(hours) * 3600 + int(minutes) * 60 + int(seconds)
        if len(frames) == 3:  # milliseconds
            return Clock(whole_seconds + int(frames) / 1000)
        return Timecode(whole_seconds, int(frames), mark == ";")
    if found := _CLOCK.fullmatch(cell):
        day, hours, minutes, seconds, half = found.groups()
        if (day or half) and not hours:
            hours, minutes, seconds = minutes, seconds, "0"
        hour = int(hours) % 12 + 12 * (half == "pm") if half else int(hours or 0)
        return Clock(hour * 3600 + _amount(minutes) * 60 + _amount(seconds), bool(day))
    if cell and (found := _SPELLED.fullmatch(cell)):
        return Clock(
            sum(_amount(each) * size for each, size in zip(found.groups("0"), (3600, 60, 1, 1e-3), strict=True))
        )
    return None


def is_time(cell: str) -> bool:
    return time(cell, ".") is not None or time(cell, ",") is not None


def decimal_mark(cells: Iterable[str], separator: str, *, are_whole: bool) -> str:
    """Of a table's times. `are_whole` says that their unit is too small to have fractions."""
    either, has_plain = "", False
    for cell in filter(_NUMBER.fullmatch, map(_plain, cells)):
        if _EITHER.fullmatch(cell):
            either = either or cell
        elif marks := re.findall("[.,]", cell):
            return marks[-1] if marks.count(marks[-1]) == 1 else _other(marks[-1])
        else:
            has_plain = has_plain or cell != "0"
    mark = "," if "," in either else "."
    if either and are_whole:
        return _other(mark)
    if not either or not has_plain or (mark, separator) == (",", ";"):
        return mark
    if separator in (",", "") or (mark == "." and separator != ";"):
        return "."
    raise Refusal(f"“{either}” could have a decimal mark or a thousands separator. Save the times without the latter.")


def _other(mark: str) -> str:
    return "." if mark == "," else ","


def _amount(digits: str) -> float:
    return float(digits.replace(",", "."))


def _plain(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).casefold().translate(_TYPESET).removeprefix("'")
