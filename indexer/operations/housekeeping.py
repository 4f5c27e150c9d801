"""Clears what killed processes leave and, with a bucket, carries deletions to it and to this machine's cache."""

import logging
import re
import time
from contextlib import suppress
from threading import Thread
from typing import NoReturn

from django.conf import settings
from django.db import connection

from indexer.ingest.uploads import clear_workspace
from indexer.models import Job
from indexer.storage import cache, drafts, files, removal
from indexer.training import tuning_folders

logger = logging.getLogger(__name__)

TEMPORARY_SECONDS = 24 * 3600


def start() -> None:
    Thread(target=_keep_house, name="housekeeping", daemon=True).start()


def tidy_home() -> None:
    drafts.clear_abandoned()
    _clear_temporary_files()
    removal.finish()
    if settings.BUCKET:
        cache.tidy()
        _clear_ended_jobs()


def _clear_temporary_files() -> None:
    """Those of Django and of `inference` have no lock, so only their age shows that they are abandoned."""
    for path in [*settings.HOME.scratch.glob("tmp*"), *settings.HOME.root.glob("*/.partial-*")]:
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - TEMPORARY_SECONDS:
                files.delete(path)


def _clear_ended_jobs() -> None:
    """A job cleans up on the machine where it ends, which after a crash is not the one where it began."""
    folders = [*settings.HOME.uploads.glob("job-*"), *settings.HOME.scratch.glob("workshop-*")]
    began_here = {int(found[1]) for folder in folders if (found := re.match(r"\w+-(\d+)", folder.name))}
    for job in Job.objects.filter(pk__in=began_here).exclude(state__in=Job.UNFINISHED).only("created_at"):
        clear_workspace(job)
        tuning_folders.discard(job)


def _keep_house() -> NoReturn:
    while True:
        for chore in (tidy_home, files.purge) if settings.BUCKET else (tidy_home,):
            try:
                chore()
            except Exception as error:  # whatever it was, the next round must still happen
                logger.warning("Housekeeping failed: %s", error)
        connection.close()
        time.sleep(settings.JOB_SILENCE_SECONDS)
