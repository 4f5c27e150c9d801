"""Forecasts for every second of a case, or of a stretch of it, and the surprises of the whole."""

from contextlib import suppress

import msgspec
import numpy as np

from annotations.errors import Refusal
from annotations.models import Case
from indexer.forecasting import choosing, outlook
from indexer.forecasting.instant import InstantForecasts
from indexer.forecasting.surprises import Surprise, surprises_of
from inference.recording import UNLABELLED, Labels

HOUR = 3600  # no more is forecast at once, which bounds the memory
# For each horizon: the chance of a change, then each likely label and its chance. Chances are in thousandths.
Rows = list[list[int]]


class WholeCase(msgspec.Struct):
    """The long lists have one entry for each whole second of case time, from `start` on."""

    revision: int
    forecaster: outlook.Attribution
    horizons: list[int]
    start: int
    case_seconds: int
    labels: list[int | None]  # these two go on to the last horizon of the last forecast
    by_person: list[bool]
    forecasts: list[Rows | None]
    surprises: list[Surprise]
    notice: str = outlook.NOTICE


def whole_case(case: Case, start: int = 0, length: int | None = None) -> WholeCase:
    """Of the current revision. A stretch ends where the case does."""
    forecasts = _forecasts(case)
    seconds, horizons = forecasts.seconds, list(forecasts.model.schedule.horizons)
    end = min(start + (length or seconds.count), seconds.count)
    by_second: dict[int, Rows] = {}
    for first in range(start, end, HOUR):
        if len(moments := forecasts.moments(first, min(first + HOUR, end))):
            by_second.update(zip(moments.tolist(), _rows(forecasts, moments), strict=True))
    told = slice(start, end + horizons[-1])
    return WholeCase(
        revision=seconds.revision.pk,
        forecaster=outlook.source(forecasts.forecaster, case),
        horizons=horizons,
        start=start,
        case_seconds=seconds.count,
        labels=[None if label_id == UNLABELLED else label_id for label_id in seconds.label_ids[told].tolist()],
        by_person=outlook.by_person(seconds)[told].tolist(),
        forecasts=[by_second.get(second) for second in range(start, end)],
        surprises=surprises_of(forecasts),
    )


def prepare(case: Case) -> None:
    """Finds the surprises ahead, so that they are there when the case is opened."""
    with suppress(Refusal):  # whoever opens the case is told why there are none
        surprises_of(_forecasts(case))


def _forecasts(case: Case) -> InstantForecasts:
    seconds = choosing.current_seconds(case)
    return InstantForecasts(seconds, choosing.instant_forecaster(seconds))


def _rows(forecasts: InstantForecasts, moments: Labels) -> list[Rows]:
    seconds = forecasts.seconds
    label_ids, chances = outlook.by_label(forecasts.forecast(moments), forecasts.forecaster, seconds.taxonomy)
    states = np.searchsorted(label_ids, seconds.label_ids[moments])
    likely = outlook.likeliest(chances)
    rows = np.empty((*likely.shape[:2], 1 + 2 * likely.shape[2]), int)
    rows[..., 0] = np.rint(1000 * (1 - chances[np.arange(len(moments)), :, states]))
    rows[..., 1::2], rows[..., 2::2] = label_ids[likely], np.rint(1000 * np.take_along_axis(chances, likely, axis=-1))
    return list(rows.tolist())
