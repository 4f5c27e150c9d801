"""What `scopeline doctor` looks at. Each finding that is wrong names its fix."""

import shutil
import stat
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from tempfile import TemporaryFile

from django.conf import settings
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from indexer.jobs import workers
from indexer.jobs.kinds import QUEUES
from indexer.media.rehearsal import rehearse_conversion
from indexer.media.sources import fault
from indexer.models import ModelVersion, Removal, StoredFile, Video
from indexer.storage import bucket, files
from indexer.storage.failures import explain

MIN_FREE_BYTES = 5 * 2**30
OVERDUE = timedelta(hours=1)


class Problem(Exception):
    """Its message says what to do."""


@dataclass(frozen=True)
class Finding:
    name: str
    ok: bool
    text: str


def database() -> str:
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        raise Problem("It is not up to date. Run `scopeline migrate`.")
    return connection.display_name


def broker() -> str:
    from indexer.celery import app

    with app.connection_for_write() as link:
        link.ensure_connection(max_retries=0)
        return str(link.as_uri())


def home() -> str:
    root = settings.HOME.root
    TemporaryFile(dir=settings.HOME.scratch).close()
    free, fullest = min((shutil.disk_usage(folder).free, folder) for folder in (root, settings.HOME.uploads))
    if free < MIN_FREE_BYTES:
        raise Problem(f"Only {free / 2**30:.1f} GB are free under {fullest}. Make room; jobs fail when it is full.")
    if root.stat().st_mode & (stat.S_IROTH | stat.S_IWOTH):
        raise Problem(f"Other users of this machine can list {root}. Run `chmod o-rwx {root}`.")
    return f"{root}, {free / 2**30:.0f} GB free"


def ffmpeg() -> str:
    if not (program := shutil.which("ffmpeg")):
        raise Problem("It is not on the PATH. Install the package ffmpeg.")
    rehearse_conversion()
    return program


def running_workers() -> str:
    alive = workers.alive()
    if missing := [queue for queue in QUEUES if not alive[queue]]:
        raise Problem(f"None serves {' or '.join(missing)}. Run `scopeline start`, or `scopeline worker {missing[0]}`.")
    return ", ".join(f"{alive[queue]} {queue}" for queue in QUEUES)


def bucket_contents() -> str:
    bucket.require_writable()
    # Rows come first, and are asked after again, because files come and go meanwhile.
    kept = StoredFile.objects.exclude(name=None)
    expected = set(kept.values_list("key", flat=True))
    held = bucket.keys()
    if lost := list(kept.filter(key__in=[key for key in expected if key.hex not in held])):
        raise Problem(f"It lacks {len(lost)} files, such as {lost[0]}. Check SCOPELINE_S3_BUCKET, or restore a backup.")
    if strays := files.strays():
        raise Problem(
            f"It holds {len(strays)} objects that this database does not know, such as {min(strays)}. Check "
            "DATABASE_URL and SCOPELINE_S3_BUCKET. If they are left from an earlier database, delete them."
        )
    if overdue := StoredFile.objects.filter(discard_at__lt=timezone.now() - OVERDUE).count():
        raise Problem(f"{overdue} deleted files are still in it. Run `scopeline start` or a worker, and read its log.")
    return f"{settings.BUCKET['bucket_name']} holds {len(expected)} files"


def kept_files() -> str:
    videos = Video.objects.all()
    faults = list(filter(None, map(fault, videos)))
    folders = [version.folder for version in ModelVersion.objects.only("uuid")]
    faults += [f"{folder} is missing. Put it back, or train again." for folder in folders if not files.exists(folder)]
    if faults:
        raise Problem(faults[0] if len(faults) == 1 else f"{faults[0]} In all, {len(faults)} are missing or changed.")
    return f"{len(videos)} videos and every model are in place"


def deletions() -> str:
    if left := Removal.objects.filter(created_at__lt=timezone.now() - OVERDUE).first():
        raise Problem(f"One has not finished ({left}). Run `scopeline start` or a worker, and read its log.")
    return "none is overdue"


def encoder() -> str:
    from inference.devices import best_device
    from inference.features.encoder_files import is_at_hand
    from inference.features.spec import FeatureSpec

    in_use = ModelVersion.objects.filter(active=True, fine_tuned=False).values_list("encoder", flat=True)
    absent = sorted(name for name in set(in_use) or {FeatureSpec().encoder} if not is_at_hand(name))
    where = f"runs on the {'GPU' if best_device().type == 'cuda' else 'CPU'} here"
    return f"{where}; {', '.join(absent)} will be downloaded when first needed" if absent else where


CHECKS: dict[str, Callable[[], str]] = {
    "Database": database,
    "Broker": broker,
    "Home folder": home,
    **({"Bucket": bucket_contents} if settings.BUCKET else {}),
    "FFmpeg": ffmpeg,
    "Workers": running_workers,
    "Files": kept_files,
    "Deletions": deletions,
    "Encoder": encoder,
}
HINTS = {
    "Database": "Check DATABASE_URL.",
    "Broker": "Check CELERY_BROKER_URL.",
    "Bucket": "Check the SCOPELINE_S3 settings.",
    "Home folder": "Check SCOPELINE_HOME.",
}


def examine(name: str) -> Finding:
    try:
        return Finding(name, True, CHECKS[name]())
    except Problem as problem:
        return Finding(name, False, str(problem))
    except Exception as error:  # each driver has its own kinds, and one failure must not hide the other findings
        return Finding(name, False, f"{' '.join(explain(error).split())} {HINTS.get(name, '')}".strip())
