"""What `scopeline doctor` looks at. Each check that fails names its fix."""

import shutil
import stat
from collections.abc import Callable
from dataclasses import dataclass
from tempfile import TemporaryFile

from django.conf import settings
from django.db import connection
from django.utils import timezone

from indexer.jobs import workers
from indexer.jobs.kinds import QUEUES
from indexer.media.rehearsal import rehearse_conversion
from indexer.media.sources import fault
from indexer.models import ModelVersion, Removal, Video
from indexer.notifications import mail
from indexer.operations import schema
from indexer.storage import files
from indexer.storage.failures import OVERDUE, CheckFailed, explain

MIN_FREE_BYTES = 5 * 2**30


@dataclass(frozen=True)
class CheckResult:
    name: str
    ok: bool
    text: str


def database() -> str:
    if not schema.is_up_to_date():
        raise CheckFailed("It is not up to date. Run `scopeline migrate`.")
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
        raise CheckFailed(f"Only {free / 2**30:.1f} GB are free under {fullest}. Make room; jobs fail when it is full.")
    if root.stat().st_mode & (stat.S_IROTH | stat.S_IWOTH):
        raise CheckFailed(f"Other users of this machine can list {root}. Run `chmod o-rwx {root}`.")
    return f"{root}, {free / 2**30:.0f} GB free"


def ffmpeg() -> str:
    if not (program := shutil.which("ffmpeg")):
        raise CheckFailed("It is not on the PATH. Install the package ffmpeg.")
    rehearse_conversion()
    return program


def running_workers() -> str:
    alive = workers.alive()
    if missing := [queue for queue in QUEUES if not alive[queue]]:
        raise CheckFailed(
            f"None serves {' or '.join(missing)}. Run `scopeline start`, or `scopeline worker {missing[0]}`."
        )
    return ", ".join(f"{alive[queue]} {queue}" for queue in QUEUES)


def gpus() -> str:
    if reasons := workers.why_cards_are_unused():
        raise CheckFailed(f"{' '.join(reasons)} To do without it, start the workers with CUDA_VISIBLE_DEVICES empty.")
    in_use = [
        f"{each.card} in {each.machine} runs models and "
        + (f"leaves decoding to the CPU ({each.decoding_problem})" if each.decoding_problem else "decodes video")
        for each in workers.cards()
    ]
    return "; ".join(in_use) or "no running worker has one, so models run on the CPU"


def kept_files() -> str:
    videos = Video.objects.all()
    faults = list(filter(None, map(fault, videos)))
    folders = [version.folder for version in ModelVersion.objects.only("uuid")]
    faults += [f"{folder} is missing. Put it back, or train again." for folder in folders if not files.exists(folder)]
    if faults:
        raise CheckFailed(
            faults[0] if len(faults) == 1 else f"{faults[0]} In all, {len(faults)} are missing or changed."
        )
    return f"{len(videos)} videos and every model are in place"


def deletions() -> str:
    if left := Removal.objects.filter(created_at__lt=timezone.now() - OVERDUE).first():
        raise CheckFailed(f"One has not finished ({left}). Run `scopeline start` or a worker, and read its log.")
    return "none is overdue"


def encoder() -> str:
    from inference.features.encoder_files import is_at_hand
    from inference.features.spec import FeatureSpec
    from inference.screening import scene

    in_use = ModelVersion.objects.filter(active=True, fine_tuned=False).values_list("encoder", flat=True)
    absent = sorted(name for name in {*in_use, FeatureSpec().encoder} if not is_at_hand(name))
    absent += [] if scene.MODEL.is_at_hand() else [scene.MODEL.name]
    return f"{', '.join(absent)} will be downloaded when first needed" if absent else "its weights are on this machine"


CHECKS: dict[str, Callable[[], str]] = {
    "Database": database,
    "Broker": broker,
    "Home folder": home,
    **files.checks(),
    "FFmpeg": ffmpeg,
    "Workers": running_workers,
    "GPU": gpus,
    "Files": kept_files,
    "Deletions": deletions,
    "Encoder": encoder,
    "Email": mail.check,
}
HINTS = {
    "Database": "Check DATABASE_URL.",
    "Broker": "Check CELERY_BROKER_URL.",
    "Bucket": "Check the SCOPELINE_S3 settings.",
    "Home folder": "Check SCOPELINE_HOME.",
}


def examine(name: str) -> CheckResult:
    try:
        return CheckResult(name, True, CHECKS[name]())
    except CheckFailed as failure:
        return CheckResult(name, False, str(failure))
    except Exception as error:  # each driver has its own kinds, and one failure must not hide the other results
        return CheckResult(name, False, f"{' '.join(explain(error).split())} {HINTS.get(name, '')}".strip())
