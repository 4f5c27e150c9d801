"""Asking for the loop to be run at one moment, and finding the pictures that it has drawn."""

import hashlib
import time
from pathlib import Path

from django.conf import settings
from django.db.models import QuerySet
from django.http import Http404

from annotations.errors import Refusal
from annotations.segments import SECOND, clock
from indexer.forecasting import generators
from indexer.forecasting.jobs import FORECAST, ForecastOptions
from indexer.forecasting.seconds import CaseSeconds
from indexer.forecasting.so_far import SecondsSoFar
from indexer.models import Forecaster, Job, PreviewGenerator
from indexer.privacy.visibility import Visibility
from indexer.storage import files
from inference.forecast.generation.protocol import EARLIER_SECONDS

KEEP_SECONDS = 7 * 24 * 3600


def run_options(seconds: SecondsSoFar, second: int, forecaster: Forecaster, *, previews: bool) -> ForecastOptions:
    """The options of a `FORECAST` job, or a refusal if it could only fail."""
    if previews or forecaster.kind != Forecaster.Kind.LABELS:
        require_picture(seconds, second)
    return ForecastOptions(
        second=second,
        revision=seconds.revision.pk,
        forecaster=forecaster.number,
        previews=previews,
        as_it_looked=seconds.as_it_looked,
        trains=previews and not generators.in_use(forecaster.project),
    )


def require_picture(seconds: CaseSeconds, second: int) -> None:
    where = f"{seconds.case} at {clock(second * SECOND)}"
    if not seconds.mask(map(seconds.whole, seconds.videos))[second]:
        raise Refusal(f"There is no video of {where} to start from.")
    if seconds.mask(seconds.visibility.unscreened)[second]:
        raise Refusal(f"The picture of {where} has not been screened yet, so it is not shown to a model.")
    if not seconds.showable[second]:
        raise Refusal(f"The picture of {where} is out of body, so it is not shown to a model.")


def previews_folder() -> Path:
    return Path(settings.HOME.root, "previews")


def source_of(visibility: Visibility, second: int, generator: PreviewGenerator) -> str:
    """Stands for all the real pictures that a preview is drawn from, as they may be shown now."""
    start = visibility.layout.between(max(second - max(EARLIER_SECONDS), 0) * SECOND, second * SECOND + 1)
    return hashlib.sha256(repr((generator.uuid, visibility.facts(start))).encode()).hexdigest()[:16]


def frame_file(job: Job, seconds_ahead: int) -> Path:
    return previews_folder() / f"{job.pk}-generated-{seconds_ahead:04}s.jpg"


def change_file(job: Job, label_id: int) -> Path:
    return previews_folder() / f"{job.pk}-generated-next-{label_id}.jpg"


def files_of(jobs: QuerySet[Job]) -> list[Path]:
    prefixes = tuple(f"{pk}-" for pk in jobs.filter(kind=FORECAST.name).values_list("pk", flat=True))
    return [file for file in files.listing(previews_folder()) if file.name.startswith(prefixes)]


def released(job: Job, file: Path) -> Path:
    """One of the job's pictures. It is withdrawn once more is hidden of what it was drawn from."""
    if job.kind == FORECAST.name and job.case:
        generator, second = generators.in_use(job.project), FORECAST.options_of(job).second
        if not generator or job.result.get("source") != source_of(Visibility(job.case), second, generator):
            raise Http404("What this preview was drawn from has changed. Ask for it again.")
    return file


def discard_expired() -> None:
    oldest_ns = (time.time() - KEEP_SECONDS) * 1e9
    files.delete(*(file for file, written_ns in files.listing(previews_folder()).items() if written_ns < oldest_ns))
