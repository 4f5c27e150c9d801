"""Keeps a machine's files in order, with the chores that `settings.CHORES` lists for that."""

import time
from threading import Thread
from typing import NoReturn

from django.conf import settings
from django.db import connection

from indexer.jobs import chores


def start() -> None:
    Thread(target=_keep_house, name="housekeeping", daemon=True).start()


def tidy_home() -> None:
    chores.run("home")


def _keep_house() -> NoReturn:
    while True:
        tidy_home()
        chores.run("housekeeping")
        connection.close()
        time.sleep(settings.JOB_SILENCE_SECONDS)
