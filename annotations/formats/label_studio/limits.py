"""How much an export may hold. Its size alone is no bound: `[{},{},…]` takes twenty times as much once it is read."""

from annotations.errors import Refusal

MAX_TASKS = 200_000
MAX_ANNOTATIONS = 200_000
MAX_REGIONS = 5_000_000
MAX_VALUES_PER_TASK = 5_000_000
MAX_CONTROLS = 200
MAX_TABLE_LINES = 2**20  # a spreadsheet may save all its rows, however empty


class Allowance:
    """Counts things as they are met, so that reading stops at the first one too many."""

    def __init__(self, most: int, things: str) -> None:
        self._most, self._things, self._count = most, things, 0

    def take(self, count: int = 1) -> None:
        self._count += count
        if self._count > self._most:
            raise Refusal(f"it has more than the {self._most:,} {self._things} that can be read.")


def task_values() -> Allowance:
    return Allowance(MAX_VALUES_PER_TASK, "values in one task")


def count_values(text: str, separator: str = ",") -> int:
    """No fewer than a piece of JSON or a row of a table holds, found without parsing it."""
    return sum(map(text.count, {"[", "{", ",", separator}))
