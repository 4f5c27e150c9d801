"""Chores that clear what killed processes leave, and carry deletions to the storage and to this machine's copies."""

import re
import time
from contextlib import suppress

from django.conf import settings

from indexer.ingest.uploads import clear_workspace
from indexer.models import Job
from indexer.storage import files
from indexer.training import tuning_folders

TEMPORARY_SECONDS = 24 * 3600


def clear_temporary_files() -> None:
    """Those of Django and of `inference` have no lock, so only their age shows that they are abandoned."""
    for path in [*settings.HOME.scratch.glob("tmp*"), *settings.HOME.root.glob("*/.partial-*")]:
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - TEMPORARY_SECONDS:
                files.delete(path)


def clear_ended_jobs() -> None:
    """A job cleans up on the machine where it ends, which after a crash is not the one where it began."""
    folders = files.working_copies(
        [*settings.HOME.uploads.glob("job-*"), *settings.HOME.scratch.glob(f"{tuning_folders.PREFIX}*")]
    )
    began_here = {int(found[1]) for folder in folders if (found := re.match(r"\w+-(\d+)", folder.name))}
    for job in Job.objects.filter(pk__in=began_here).exclude(state__in=Job.UNFINISHED).only("created_at"):
        clear_workspace(job)
        tuning_folders.discard(job)


def tidy_cache() -> None:
    files.tidy()


def purge_deleted_files() -> None:
    files.purge()
