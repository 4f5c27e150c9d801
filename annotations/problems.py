"""Turns an exception into a status, and a sentence that can be shown to a person."""

import errno
import re
from http import HTTPStatus
from typing import NamedTuple

from django.core.exceptions import ObjectDoesNotExist, PermissionDenied
from django.db import DatabaseError, InterfaceError, OperationalError
from django.http import Http404
from django.utils.text import camel_case_to_spaces

from annotations.errors import Conflict, Refusal, TooLarge, Unavailable


class Problem(NamedTuple):
    status: HTTPStatus
    detail: str


DELETED = Problem(HTTPStatus.NOT_FOUND, "Something that this needs has just been deleted. Reload the page.")
COLLIDED = Problem(HTTPStatus.CONFLICT, "Another change was made at the same moment. Reload the page to see it.")
DISK_FULL = Problem(HTTPStatus.SERVICE_UNAVAILABLE, "The server's disk is full. Tell your admin, and try again later.")
NO_DATABASE = Problem(HTTPStatus.SERVICE_UNAVAILABLE, "The database is not available. Try again in a moment.")

# SQLite's names and PostgreSQL's codes.
_BY_DATABASE_CODE = {
    **dict.fromkeys(["SQLITE_CONSTRAINT_FOREIGNKEY", "23503"], DELETED),
    **dict.fromkeys(["SQLITE_CONSTRAINT_UNIQUE", "SQLITE_CONSTRAINT_PRIMARYKEY", "23505", "40P01"], COLLIDED),
    **dict.fromkeys(["SQLITE_FULL", "53100"], DISK_FULL),
}


def explain(error: BaseException | None) -> Problem | None:
    """None for an exception that can only be a fault in Scopeline."""
    match error:
        case Conflict():
            return Problem(HTTPStatus.CONFLICT, str(error))
        case TooLarge():
            return Problem(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, str(error))
        case Unavailable():
            return Problem(HTTPStatus.SERVICE_UNAVAILABLE, str(error))
        case Refusal():
            return Problem(HTTPStatus.BAD_REQUEST, str(error))
        case RecursionError():
            return Problem(HTTPStatus.BAD_REQUEST, "The request is nested too deeply.")
        case PermissionDenied():
            return Problem(HTTPStatus.FORBIDDEN, str(error) or "You may not do this.")
        case Http404():
            return Problem(HTTPStatus.NOT_FOUND, _not_found(error))
        case ObjectDoesNotExist():
            return DELETED
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            return DISK_FULL
        case DatabaseError() | InterfaceError():
            return _database_problem(error)
    return None


def _not_found(error: Http404) -> str:
    message = error.args[0] if error.args and isinstance(error.args[0], str) else ""
    missed_lookup = re.fullmatch(r"No (\w+) matches the given query\.", message)
    if message and not missed_lookup:
        return message
    noun = camel_case_to_spaces(missed_lookup[1]) if missed_lookup else "page"
    return f"This {noun} does not exist, or is not yours to see. It may have been deleted."


def _database_problem(error: DatabaseError | InterfaceError) -> Problem | None:
    code = getattr(error.__cause__, "sqlite_errorname", None) or getattr(error.__cause__, "sqlstate", None)
    if code in _BY_DATABASE_CODE:
        return _BY_DATABASE_CODE[code]
    if isinstance(error, OperationalError | InterfaceError):
        return NO_DATABASE
    # Django has no class of its own for saving a row that has gone.
    return DELETED if "did not affect any rows" in str(error) else None
