"""What to tell a person when a file or the network cannot be used."""

import errno
import re
from datetime import timedelta
from pathlib import PurePath

from annotations.problems import DISK_FULL

# Housekeeping should have finished any deletion within this long.
OVERDUE = timedelta(hours=1)

_CAUSES = {
    errno.ENOENT: "{} does not exist. It may have been moved or deleted, or its disk may not be connected.",
    errno.EACCES: "Scopeline is not permitted to use {}.",
    errno.ENOSPC: DISK_FULL.detail,
    errno.EDQUOT: DISK_FULL.detail,
}


class CheckFailed(Exception):
    """From one of the checks of `scopeline doctor`. Its message says what to do."""


def explain(failure: object) -> str:
    """The operating system's errors come with a number and a quoted path. All others are sentences already."""
    if not isinstance(failure, OSError) or not failure.strerror:
        return str(failure)
    file = PurePath(str(failure.filename)).name if failure.filename else "A file"
    if failure.errno in _CAUSES:
        return _CAUSES[failure.errno].format(file)
    return f"{file}: {failure.strerror}." if failure.filename else f"{failure.strerror}."


def without_number(failure: Exception) -> str:
    """For an error of the network, which names no file, and which a library may have wrapped in one of its own."""
    return re.sub(r"^\[Errno -?\d+\] ", "", str(failure))
