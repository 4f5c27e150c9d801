"""Each cpu worker has a thread for each watched folder, so a share that hangs holds up no job and no other folder.

One of a folder's threads holds its lock and watches. The others wait, and one takes over if that worker stops.
"""

import time
from threading import Thread
from typing import NoReturn

from django.db import connection

from indexer.jobs import chores
from indexer.models import WatchedFolder
from indexer.storage import locks
from indexer.watching.watcher import Watcher

LOOK_SECONDS = 5


def start() -> None:
    Thread(target=_supervise, name="watching", daemon=True).start()


def watch(project_id: int) -> None:
    """Until the folder is no longer watched or cannot be read. Another machine may be able to read it."""
    with chores.surviving("of watching a folder"), locks.held(f"watching-{project_id}"):
        watcher = None
        while folder := WatchedFolder.objects.filter(project=project_id).first():
            if not watcher or watcher.folder.changed_at != folder.changed_at:
                watcher = Watcher(folder)
            if not watcher.look():
                break
            time.sleep(min(LOOK_SECONDS, folder.quiet_seconds / 2))
    connection.close()


def _supervise() -> NoReturn:
    threads: dict[int, Thread] = {}
    while True:
        with chores.surviving("of finding watched folders"):
            for pk in WatchedFolder.objects.values_list("project", flat=True):
                if pk not in threads or not threads[pk].is_alive():
                    threads[pk] = Thread(target=watch, args=(pk,), name=f"watching-{pk}", daemon=True)
                    threads[pk].start()
        time.sleep(LOOK_SECONDS)
