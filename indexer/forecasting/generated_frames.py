"""Asking for the loop to be run at one moment, and finding the pictures that it has drawn."""

import hashlib
import time
from pathlib import Path

from django.conf import settings
from django.http import Http404

from annotations.errors import Refusal
from annotations.segments import SECOND, clock
from indexer.forecasting import generators
from indexer.forecasting.jobs import FORECAST, ForecastOptions
from indexer.forecasting.seconds import CaseSeconds
from indexer.models import Forecaster, Job, PreviewGenerator
from indexer.privacy.visibility import Visibility
from indexer.storage import files

KEEP_SECONDS = 7 * 24 * 3600


def run_options(seconds: CaseSeconds, second: int, forecaster: Forecaster, *, previews: bool) -> ForecastOptions:
    """The options of a `FORECAST` job, or a refusal if it could only fail."""
    if previews or forecaster.kind != Forecaster.Kind.LABELS:
        require_picture(seconds, second)
    return ForecastOptions(
        second=second,
        revision=seconds.revision.pk,
        forecaster=forecaster.number,
        previews=previews,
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
    start = visibility.layout.between(second * SECOND, second * SECOND + 1)
    return hashlib.sha256(repr((generator.uuid, visibility.facts(start))).encode()).hexdigest()[:16]


def frame_file(job: Job, seconds_ahead: int) -> Path:
    return previews_folder() / f"{job.pk}-generated-{seconds_ahead:04}s.jpg"


def released_frame(job: Job, seconds_ahead: int) -> Path:
    """It is withdrawn once more is hidden of what it was drawn from."""
    if job.kind == FORECAST.name and job.case:
        generator, second = generators.in_use(job.project), FORECAST.options_of(job).second
        if not generator or job.result.get("source") != source_of(Visibility(job.case), second, generator):
            raise Http404("What this preview was drawn from has changed. Ask for it again.")
    return frame_file(job, seconds_ahead)


def discard_expired() -> None:
    oldest_ns = (time.time() - KEEP_SECONDS) * 1e9
    files.delete(*(file for file, written_ns in files.listing(previews_folder()).items() if written_ns < oldest_ns))
