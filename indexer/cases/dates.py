"""A spreadsheet's column of dates. Nothing is guessed."""

import re
from datetime import date, datetime

from dateutil import parser

from annotations.errors import Refusal

ORDERS = {
    "day-first": "Day first (31/12/2024)",
    "month-first": "Month first (12/31/2024)",
    "year-first": "Year first (24-12-31)",
}
# What dateutil fills in for a missing day, month or year differs between these, which gives it away.
_FILLERS = (datetime(2000, 1, 1), datetime(2004, 3, 3))
_NUMERIC = re.compile(r"(\d{1,2})\W+(\d{1,2})\W+(\d{1,4})\b")


def read_dates(cells: dict[int, str], order: str = "") -> dict[int, date]:
    """By line. One date such as 25/02/2024 settles the order for the whole column."""
    readings = {line: _readings(*found.groups()) for line, text in cells.items() if (found := _NUMERIC.match(text))}
    possible = [order] if order else list(ORDERS)
    for line, own in readings.items():
        if not own:
            raise _not_a_date(line, cells[line])
        if not (possible := [name for name in possible if name in own]):
            expected = "that you chose" if order else "of the others"
            raise Refusal(f"Line {line}: “{cells[line]}” does not have its day and month in the order {expected}.")
    for line, own in readings.items():
        # A slip such as 32/01/24 fits only with the year first, so that order is never inferred.
        if len({own[name] for name in possible}) > 1 or (not order and possible == ["year-first"]):
            firsts = " or ".join(f"the {name.removesuffix('-first')}" for name in possible)
            raise Refusal(
                f"Line {line}: “{cells[line]}” could have {firsts} first. "
                "Choose the date order, or write dates as 2024-12-31."
            )
    return {line: _parse(line, text, possible[0] if line in readings else order) for line, text in cells.items()}


def _readings(first: str, second: str, third: str) -> dict[str, tuple[int, int, int]]:
    """The year, month and day in each order that these numbers could be in."""
    found = {
        "day-first": (third, second, first),
        "month-first": (third, first, second),
        "year-first": (first, second, third),
    }
    return {
        name: (int(year), int(month), int(day))
        for name, (year, month, day) in found.items()
        if len(year) in (2, 4) and 1 <= int(month) <= 12 and 1 <= int(day) <= 31
    }


def _parse(line: int, text: str, order: str) -> date:
    day_first = order == "day-first" and bool(_NUMERIC.match(text))  # or dateutil would swap those of 2024-02-01 too
    try:
        days = {
            parser.parse(text, default=each, dayfirst=day_first, yearfirst=order == "year-first", ignoretz=True).date()
            for each in _FILLERS
        }
    except (ValueError, OverflowError):
        days = set()
    # Six digits in a row could be in any order.
    if len(days) != 1 or re.fullmatch(r"\d{6}", text):
        raise _not_a_date(line, text)
    return days.pop()


def _not_a_date(line: int, text: str) -> Refusal:
    return Refusal(f"Line {line}: “{text[:40]}” is not a whole date. Write it as 2024-12-31.")
