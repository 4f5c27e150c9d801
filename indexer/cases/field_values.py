"""The values of case fields, as people type them. Each has one stored spelling, and an empty one means none."""

import re
import unicodedata
from collections.abc import Iterable

from annotations.errors import Refusal
from annotations.formats.tables import cells
from annotations.models import Case, CaseField, FieldValue

Kind = CaseField.Kind

MAX_NUMBER = 1e12


def spelled(field: CaseField, typed: str, decimal_mark: str = ".") -> str:
    """With no decimal mark, a number must mean the same with either."""
    typed = cells.text(typed)
    if typed in field.options:
        return typed
    if option := next((each for each in field.options if _folded(each) == _folded(typed)), None):
        return option
    # “None” is an answer, which a choice must not lose.
    if cells.is_blank(typed) and not (field.kind == Kind.CHOICE and typed.casefold() == "none"):
        return ""
    if field.kind == Kind.CHOICE:
        raise Refusal(f"“{typed[:40]}” is not one of the choices for {field}: {', '.join(field.choices)}.")
    digits = re.sub(rf" ?(/|out of) ?{field.highest}$", "", typed) if field.kind == Kind.RATING else typed
    readings = {number for mark in decimal_mark or ".," if (number := _number(digits, mark)) is not None}
    if len(readings) > 1:
        raise Refusal(
            f"“{typed}” under {field} could have a decimal mark or a thousands separator. Write it without the "
            "separator, or with a fourth decimal."
        )
    text = f"{readings.pop() + 0:.15g}" if readings else ""
    if field.kind == Kind.RATING and text not in field.options:
        raise Refusal(f"{field} is a whole number from {field.lowest} to {field.highest}, which “{typed[:40]}” is not.")
    if not text:
        raise Refusal(f"{field} is a number without a unit, such as 12.5, which “{typed[:40]}” is not.")
    return text


def decimal_mark(column: Iterable[str], *, trusts_points: bool) -> str:
    """Empty unless the column's numbers settle it. `trusts_points` is for files in which a point never groups."""
    readable = [({mark for mark in ".," if _number(cell, mark) is not None}, cell) for cell in column]
    shown = {mark for marks, _ in readable if len(marks) == 1 for mark in marks}
    if not shown and trusts_points and not any("," in cell for _, cell in readable):
        return "."
    return shown.pop() if len(shown) == 1 else ""


def row(case: Case, field: CaseField, text: str) -> FieldValue:
    return FieldValue(case=case, field=field, text=text, number=None if field.kind == Kind.CHOICE else float(text))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _number(text: str, decimal_mark: str) -> float | None:
    grouping = "," if decimal_mark == "." else "."
    if re.match(rf"\W?0[{grouping}]", text):
        return None
    if text.count(decimal_mark) > 1 or re.search(rf"[{decimal_mark}].*[{grouping}]|\d{{4}}[{grouping}]", text):
        return None
    number = cells.time(text, decimal_mark) if len(text) < 40 else None
    return number if isinstance(number, float) and abs(number) < MAX_NUMBER else None
