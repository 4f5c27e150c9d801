"""Which of a project's forecasters answers. It is the best on held-out cases among those that can."""

from functools import lru_cache
from pathlib import Path

from annotations.errors import Refusal
from annotations.models import Case, Project
from annotations.segments import SECOND, clock
from annotations.taxonomy.lookup import Taxonomy
from indexer.forecasting import causal
from indexer.forecasting.seconds import CaseSeconds
from indexer.forecasting.so_far import SecondsSoFar
from indexer.models import Forecaster
from indexer.storage import files
from inference.errors import InferenceError
from inference.features.spec import FeatureSpec
from inference.forecast.compact.agents import CompactForecaster
from inference.recording import UNLABELLED

NOT_REPLAYED = (
    "The model has not yet gone through the video as it looked then. The editor's Forecast tab can start that."
)


def ranked(project: Project) -> list[Forecaster]:
    if forecasters := list(project.forecasters.ranked()):
        return forecasters
    raise Refusal(f"{project} has no forecaster yet. Training makes one.")


def current_seconds(case: Case, *, as_it_looked: bool = False) -> SecondsSoFar:
    if not case.current_revision:
        raise Refusal(f"{case} has no timeline yet. A forecast starts from the current label.")
    return SecondsSoFar(case, case.current_revision, Taxonomy(case.project), as_it_looked=as_it_looked)


def labelled_second(seconds: SecondsSoFar, time_us: int) -> int:
    """The last whole second up to a time."""
    if not 0 <= time_us < seconds.layout.duration_us:
        raise Refusal(f"{seconds.case} runs from 0:00 to {clock(seconds.layout.duration_us)}.")
    if seconds.awaits_model(time_us // SECOND):
        why = "" if seconds.as_it_looked else "No one has checked this pre-label, and it was made with hindsight. "
        raise Refusal(why + (causal.obstacle(seconds.case) or NOT_REPLAYED))
    if seconds.label_ids[time_us // SECOND] == UNLABELLED:
        raise Refusal(f"{seconds.case} has no label at {clock(time_us)}. A forecast starts from the current label.")
    return time_us // SECOND


def numbered(project: Project, number: int) -> Forecaster:
    if forecaster := project.forecasters.filter(number=number).first():
        return forecaster
    raise Refusal(f"{project} has no forecaster {number}.")


def best(seconds: CaseSeconds, second: int) -> Forecaster:
    """Of any kind. VLM agents need a picture."""
    first = ranked(seconds.case.project)[0]
    return first if first.kind == Forecaster.Kind.VLM and seconds.showable[second] else instant_forecaster(seconds)


def instant_forecaster(seconds: CaseSeconds) -> Forecaster:
    """One that needs neither torch nor any encoding. There always is one that goes by labels alone."""
    return next(each for each in ranked(seconds.case.project) if is_instant(each, seconds))


def is_instant(forecaster: Forecaster, seconds: CaseSeconds) -> bool:
    if spec := spec_of(forecaster):
        return seconds.has_features(spec)
    return forecaster.kind == Forecaster.Kind.LABELS


def watching_forecaster(project: Project) -> Forecaster:
    """One whose decisions a generated picture can feed, if there is any."""
    return min(ranked(project), key=lambda each: each.kind == Forecaster.Kind.LABELS)


def spec_of(forecaster: Forecaster) -> FeatureSpec | None:
    return FeatureSpec(**forecaster.feature_spec) if forecaster.kind == Forecaster.Kind.FRAMES else None


@lru_cache(maxsize=8)
def load_compact(folder: Path) -> CompactForecaster:
    try:
        return CompactForecaster.load(files.fetch(folder))
    except InferenceError as error:
        raise Refusal(f"{error} Train again.") from error
