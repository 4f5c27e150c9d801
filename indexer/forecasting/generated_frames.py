"""Asking for the loop to be run at one moment, and finding the pictures that it has drawn."""

import time
from pathlib import Path

from django.conf import settings

from annotations.errors import Refusal
from annotations.segments import SECOND, clock
from indexer.forecasting.jobs import ForecastOptions
from indexer.forecasting.seconds import CaseSeconds
from indexer.models import Forecaster, Job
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
        trains=previews and not forecaster.project.preview_generators.exists(),
    )


def require_picture(seconds: CaseSeconds, second: int) -> None:
    where = f"{seconds.case} at {clock(second * SECOND)}"
    if not seconds.mask(map(seconds.whole, seconds.videos))[second]:
        raise Refusal(f"There is no video of {where} to start from.")
    if not seconds.showable[second]:
        raise Refusal(f"The picture of {where} is out of body, so it is not shown to a model.")


def previews_folder() -> Path:
    return Path(settings.HOME.root, "previews")


def frame_file(job: Job, seconds_ahead: int) -> Path:
    return previews_folder() / f"{job.pk}-generated-{seconds_ahead:04}s.jpg"


def discard_expired() -> None:
    oldest_ns = (time.time() - KEEP_SECONDS) * 1e9
    files.delete(*(file for file, written_ns in files.listing(previews_folder()).items() if written_ns < oldest_ns))
