"""Clearing deleted text out of SQLite's files."""

from contextlib import closing

from django.db import DEFAULT_DB_ALIAS, OperationalError, connections

# Writers queue up behind a checkpoint, so it must not wait long for a reader such as a backup.
PATIENCE_MS = 3000


def compact() -> None:
    """Rewrites the database and empties its log. `secure_delete` would miss the copies that moving a row leaves."""
    with closing(connections.create_connection(DEFAULT_DB_ALIAS)) as own, own.cursor() as cursor:
        cursor.execute(f"PRAGMA busy_timeout = {PATIENCE_MS}")
        cursor.execute("VACUUM")
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        was_blocked, *_ = cursor.fetchone()
    if was_blocked:
        raise OperationalError("SQLite's log is still being read.")
