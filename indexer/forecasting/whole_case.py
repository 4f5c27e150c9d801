"""Forecasts for every second of a case, or of a stretch of it, and the surprises of the whole."""

from contextlib import suppress

import msgspec
import numpy as np

from annotations.errors import Refusal
from annotations.models import Case
from indexer.forecasting import causal, choosing, outlook
from indexer.forecasting.coming import Coming, likeliest
from indexer.forecasting.instant import InstantForecasts
from indexer.forecasting.levels import Levels
from indexer.forecasting.so_far import SecondsSoFar
from indexer.forecasting.surprises import Surprise, surprises_of
from indexer.models import Forecaster
from inference.recording import UNLABELLED, Labels

HOUR = 3600  # no more is forecast at once, which bounds the memory
Rows = list[list[int]]  # see "API and files" in docs/forecasts.md


class CausalState(msgspec.Struct):
    stored: bool
    obstacle: str | None  # why none can be made


class WholeCase(msgspec.Struct):
    """The long lists have one entry for each whole second of case time, from `start` on."""

    revision: int
    forecaster: outlook.Attribution
    horizons: list[int]
    start: int
    case_seconds: int
    labels: list[int | None]  # these two go on to the last horizon of the last forecast
    by_person: list[bool]
    states: list[int | None]  # what each forecast starts from
    confidence: list[float | None]  # the model's, where that is the causal pre-label
    forecasts: list[Rows | None]
    answers: list[Rows | None]
    as_it_looked: bool
    causal: CausalState
    model_learned_from_case: bool
    surprises: list[Surprise]
    notice: str = outlook.NOTICE


def whole_case(case: Case, start: int = 0, length: int | None = None, *, as_it_looked: bool = False) -> WholeCase:
    """Of the current revision. A stretch ends where the case does."""
    seconds = choosing.current_seconds(case, as_it_looked=as_it_looked)
    forecasts, timeline = InstantForecasts(seconds, choosing.instant_forecaster(seconds)), seconds.timeline
    horizons = list(forecasts.model.schedule.horizons)
    end = min(start + (length or seconds.count), seconds.count)
    by_second: dict[int, Rows] = {}
    answers: dict[int, Rows] = {}
    for first in range(start, end, HOUR):
        if len(moments := forecasts.moments(first, min(first + HOUR, end))):
            by_second.update(zip(moments.tolist(), _rows(forecasts, moments), strict=True))
            if forecasts.model.can_answer:
                coming = Coming(forecasts, timeline, Levels(seconds.taxonomy), moments)
                answers.update(zip(moments.tolist(), coming.rows(), strict=True))
    told = slice(start, end + horizons[-1])
    return WholeCase(
        revision=seconds.revision.pk,
        forecaster=outlook.source(forecasts.forecaster, case),
        horizons=horizons,
        start=start,
        case_seconds=seconds.count,
        labels=_listed(timeline.label_ids[told]),
        by_person=timeline.by_person[told].tolist(),
        states=_listed(seconds.label_ids[start:end]),
        confidence=seconds.confidence(np.arange(start, end)),
        forecasts=[by_second.get(second) for second in range(start, end)],
        answers=[answers.get(second) for second in range(start, end)],
        as_it_looked=as_it_looked,
        causal=CausalState(stored=bool(seconds.causal), obstacle=None if seconds.causal else causal.obstacle(case)),
        model_learned_from_case=seconds.model_learned_from_case,
        surprises=_surprises(seconds, forecasts.forecaster),
    )


def prepare(case: Case) -> None:
    """Finds the surprises ahead, so that they are there when the case is opened."""
    with suppress(Refusal):  # whoever opens the case is told why there are none
        seconds = choosing.current_seconds(case)
        _surprises(seconds, choosing.instant_forecaster(seconds))


def _surprises(seconds: SecondsSoFar, forecaster: Forecaster) -> list[Surprise]:
    """They point at slips in the timeline, so they go by its own labels, checked or not."""
    return surprises_of(InstantForecasts(seconds.timeline, forecaster))


def _listed(label_ids: Labels) -> list[int | None]:
    return [None if label_id == UNLABELLED else label_id for label_id in label_ids.tolist()]


def _rows(forecasts: InstantForecasts, moments: Labels) -> list[Rows]:
    seconds = forecasts.seconds
    label_ids, chances = outlook.by_label(forecasts.forecast(moments), forecasts.forecaster, seconds.taxonomy)
    states = np.searchsorted(label_ids, seconds.label_ids[moments])
    likely = likeliest(chances)
    rows = np.empty((*likely.shape[:2], 1 + 2 * likely.shape[2]), int)
    rows[..., 0] = np.rint(1000 * (1 - chances[np.arange(len(moments)), :, states]))
    rows[..., 1::2], rows[..., 2::2] = label_ids[likely], np.rint(1000 * np.take_along_axis(chances, likely, axis=-1))
    return list(rows.tolist())
