"""Keeps incoming files from filling the disk."""

import shutil

from django.conf import settings

from annotations.errors import Refusal

SPARE_BYTES = 2**30  # the database needs room too


class NoRoom(Refusal):
    """The same file may fit later."""


def require_space(size: int, name: str) -> None:
    if size + SPARE_BYTES > shutil.disk_usage(settings.HOME.uploads).free:
        raise NoRoom(f"The server's disk has no room for {name}.")
