"""The forecast at one moment of a case."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict

from annotations.errors import Refusal
from annotations.models import Case
from annotations.taxonomy.lookup import Taxonomy
from indexer.features.label_classes import classes_by_label
from indexer.forecasting import choosing
from indexer.forecasting.coming import Coming, LevelOutlook, Range, likeliest, rounded
from indexer.forecasting.instant import InstantForecasts
from indexer.forecasting.levels import Levels
from indexer.forecasting.seconds import CaseSeconds
from indexer.forecasting.so_far import Origin, SecondsSoFar
from indexer.models import Forecaster
from inference.forecast.baselines import labels_ahead
from inference.recording import UNLABELLED, Floats, Labels, Recording

NOTICE = "Forecasts are for teaching and review. They are not for guiding an operation."


class State(Struct):
    label: int
    path: str
    names: list[str]


class Guess(State):
    probability: float


class Horizon(Struct):
    seconds: int
    likely: list[Guess]
    change: float  # the chance that the label differs by then
    actual: State | None
    actual_from: Origin | None


class Attribution(Struct):
    """Which forecaster answered."""

    number: int
    kind: str
    description: str
    learned_from_case: bool  # if so, it looks better here than it is
    skill: float | None  # below 0, a transition table did better on held-out cases


class Outlook(Struct):
    case: str
    second: int
    revision: int
    forecaster: Attribution
    state: State  # what the forecast starts from
    state_from: Origin  # a pre-label here is the causal one
    confidence: float | None  # the model's, in that pre-label
    model_learned_from_case: bool  # the one that made the causal pre-label
    actual: State  # what the timeline has at that second
    actual_from: Origin
    levels: list[LevelOutlook]  # this and `remaining_s` are empty from a forecaster that has only horizons
    remaining_s: Range | None
    actual_remaining_s: int
    horizons: list[Horizon]
    notice: str = NOTICE


def forecast_at(case: Case, time_us: int, *, as_it_looked: bool = False) -> Outlook:
    """By compact agents, in milliseconds. Refuses if there is no forecaster, or no label at that case time."""
    seconds = choosing.current_seconds(case, as_it_looked=as_it_looked)
    return instant_outlook(seconds, choosing.labelled_second(seconds, time_us), choosing.instant_forecaster(seconds))


def instant_outlook(seconds: SecondsSoFar, second: int, forecaster: Forecaster) -> Outlook:
    require_known_label(forecaster, seconds, second)
    forecasts = InstantForecasts(seconds, forecaster)
    forecast = forecasts.forecast(moments := np.array([second]))[0]
    coming = _coming(seconds, forecasts, moments)
    return _outlook(seconds, second, forecaster, forecasts.model.schedule.horizons, forecast, coming)


def recording_for(forecaster: Forecaster, seconds: CaseSeconds, second: int) -> Recording:
    """The case up to that second, and no further."""
    require_known_label(forecaster, seconds, second)
    whole = seconds.recording(forecaster.label_ids, choosing.spec_of(forecaster))
    return Recording(whole.name, whole.features[: second + 1], whole.labels[: second + 1], events=whole.events)


def require_known_label(forecaster: Forecaster, seconds: CaseSeconds, second: int) -> None:
    if (label_id := seconds.label_ids[second]) not in classes_by_label(forecaster.label_ids, seconds.taxonomy):
        raise Refusal(f"“{state(seconds.taxonomy, label_id).path}” is newer than {forecaster}. Retrain.")


def outlook(
    seconds: SecondsSoFar, second: int, forecaster: Forecaster, horizons: Sequence[int], forecast: Floats
) -> Outlook:
    """From the loop's chances [horizons, K]. VLM agents are too slow to look minutes ahead, so compact ones do."""
    compact = choosing.instant_forecaster(seconds) if forecaster.kind == Forecaster.Kind.VLM else forecaster
    forecasts = InstantForecasts(seconds, compact)
    moments = forecasts.moments(second, second + 1)
    if (compact.label_ids, forecasts.model.schedule.horizons) == (forecaster.label_ids, tuple(horizons)):
        forecast = forecasts.hedged(forecast[None], moments)[0]
    return _outlook(seconds, second, forecaster, horizons, forecast, _coming(seconds, forecasts, moments))


def _outlook(
    seconds: SecondsSoFar,
    second: int,
    forecaster: Forecaster,
    horizons: Sequence[int],
    forecast: Floats,
    coming: Coming | None,
) -> Outlook:
    taxonomy, timeline, now = seconds.taxonomy, seconds.timeline, seconds.label_ids[second]
    label_ids, chances = by_label(forecast, forecaster, taxonomy)
    actual = labels_ahead(timeline.label_ids, np.array([second]), horizons)[0]
    return Outlook(
        case=str(seconds.case),
        second=second,
        revision=seconds.revision.pk,
        forecaster=source(forecaster, seconds.case),
        state=state(taxonomy, now),
        state_from=seconds.origin(second),
        confidence=seconds.confidence(np.array([second]))[0],
        model_learned_from_case=seconds.model_learned_from_case,
        actual=state(taxonomy, timeline.label_ids[second]),
        actual_from=origin(timeline, second),
        levels=coming.outlooks(0) if coming else [],
        remaining_s=coming.remaining_s(0) if coming else None,
        actual_remaining_s=seconds.count - second,
        horizons=[
            Horizon(
                seconds=horizon,
                likely=[guess(taxonomy, label_ids[index], row[index]) for index in likeliest(row)],
                change=rounded(row[label_ids != now].sum()),
                actual=None if then == UNLABELLED else state(taxonomy, then),
                actual_from=None if then == UNLABELLED else origin(timeline, second + horizon),
            )
            for horizon, row, then in zip(horizons, chances, actual, strict=True)
        ],
    )


def _coming(seconds: SecondsSoFar, forecasts: InstantForecasts, moments: Labels) -> Coming | None:
    if not (forecasts.model.can_answer and len(moments)):
        return None
    return Coming(forecasts, seconds.timeline, Levels(seconds.taxonomy), moments)


def by_label(forecast: Floats, forecaster: Forecaster, taxonomy: Taxonomy) -> tuple[Labels, Floats]:
    """Today's label ids, and the probabilities [..., labels]. Those of merged labels add up."""
    label_ids, columns = np.unique([taxonomy.resolve(each) for each in forecaster.label_ids], return_inverse=True)
    return label_ids, forecast @ np.eye(len(label_ids), dtype=np.float32)[columns]


def origin(timeline: CaseSeconds, second: int) -> Origin:
    return "person" if timeline.by_person[second] else "prelabel"


def source(forecaster: Forecaster, case: Case) -> Attribution:
    learned = forecaster.training_revisions.filter(timeline__case=case).exists()
    return Attribution(forecaster.number, forecaster.kind, forecaster.get_kind_display(), learned, forecaster.skill)


def state(taxonomy: Taxonomy, label_id: Any) -> State:
    label = taxonomy.labels[label_id]
    return State(label.pk, str(label), label.path)


def guess(taxonomy: Taxonomy, label_id: Any, probability: Any) -> Guess:
    return Guess(**asdict(state(taxonomy, label_id)), probability=rounded(probability))
