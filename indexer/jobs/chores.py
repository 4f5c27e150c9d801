"""Runs the periodic chores that `settings.CHORES` lists."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection
from django.utils.module_loading import import_string

logger = logging.getLogger(__name__)


def run(group: str) -> None:
    for chore in settings.CHORES[group]:
        with surviving(chore):
            import_string(chore)()


@contextmanager
def surviving(chore: str) -> Iterator[None]:
    """Whatever goes wrong, the other chores and the next round must still happen."""
    try:
        yield
    except Exception as error:
        logger.warning("The chore %s failed: %s", chore, error)
        connection.close()
