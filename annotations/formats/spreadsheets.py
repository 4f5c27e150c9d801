"""The text of tables, as spreadsheets write and read it."""

from charset_normalizer import from_bytes

from annotations.segments import SECOND


def decoded(content: bytes) -> str:
    """Empty if it is not text."""
    found = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1, preemptive_behaviour=False)
    return str(found.best() or "")


def inert(cell: str) -> str:
    """Keeps a spreadsheet from running a name as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def seconds(time_us: int) -> str:
    return f"{time_us / SECOND:.6f}".rstrip("0").rstrip(".")
