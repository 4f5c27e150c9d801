"""Numbers that describe how an operation went, after the fluency measures of TEMSET-24K (Bilal et al., 2025)."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from annotations.segments import SECOND, clock
from indexer.library.label_table import LEVEL_KEYS, Floats, LabelTable
from indexer.library.timeline_table import TimelineTable


@dataclass(frozen=True)
class Unit:
    name: str
    show: Callable[[float], str]


SECONDS = Unit("seconds", lambda seconds: clock(round(seconds * SECOND)))
# The mean count of a rare event must not read as 0.
COUNT = Unit("count", lambda count: f"{count:.2g}" if count < 1 else f"{round(count, 1):,g}")
SHARE = Unit("share", lambda share: f"{share:.1%}")


@dataclass(frozen=True)
class Measure:
    key: str
    title: str
    unit: Unit
    of: Callable[[TimelineTable], Floats]  # for each case; NaN where it does not apply
    search: dict[str, str] = field(default_factory=dict)  # finds the clips behind it
    colour: str = ""
    is_event_total: bool = False  # and so 0 in a case without that event


def measures(labels: LabelTable) -> dict[str, Measure]:
    """Those that the taxonomy can tell: with nothing flagged as an adverse event, a count of 0 would be a guess."""
    found = [Measure("length", "Length", SECONDS, lambda table: table.duration_us / SECOND)]
    if labels.flags["adverse_event"].any() or labels.event_flags["adverse_event"].any():
        search = {"flag": "adverse_event"}
        found += [
            Measure("adverse_events", "Adverse events", COUNT, _adverse_events, search),
            Measure("time_to_control", "Mean time to control one", SECONDS, _time_to_control, search),
        ]
    if labels.flags["idle"].any():
        found += [
            Measure("idle_time", "Idle time", SECONDS, _idle_time, {"flag": "idle"}),
            Measure("idle_share", "Idle share of labelled time", SHARE, _idle_share, {"flag": "idle"}),
        ]
    for level, name in enumerate(labels.levels[:2]):
        key = LEVEL_KEYS[level]
        found += [
            Measure(f"{key}_switches", f"{name} switches", COUNT, partial(_switches, level=level)),
            Measure(f"{key}_returns", f"Returns to an earlier {name.lower()}", COUNT, partial(_returns, level=level)),
        ]
    return {each.key: each for each in found}


def event_measures(labels: LabelTable) -> dict[str, Measure]:
    """For each event type, how often it occurs; and for how long or, if it is a point, when first."""
    found = []
    for number, each in enumerate(labels.event_types):
        time = ("first_seconds", "first at", SECONDS) if each.is_point else ("seconds", "total time", SECONDS)
        for figure, title, unit in (("counts", "count", COUNT), time):
            key, of = f"event_{each.pk}_{figure}", partial(_event_figure, figure=figure, number=number)
            found.append(
                Measure(key, f"{each}: {title}", unit, of, {"event": each.name}, each.colour, figure == "seconds")
            )
    return {each.key: each for each in found}


def _event_figure(table: TimelineTable, figure: str, number: int) -> Floats:
    figures: Floats = getattr(table.events, figure)
    return figures[:, number]


def _adverse_events(table: TimelineTable) -> Floats:
    """Where only event types can tell of them, somebody must have looked for one."""
    labels = table.labels
    looked = ~np.isnan(table.events.counts[:, labels.event_flags["adverse_event"]]).all(axis=1)
    is_known = looked | (table.has_segments & labels.flags["adverse_event"].any())
    return np.where(is_known, table.per_case(table.adverse_events), np.nan)


def _time_to_control(table: TimelineTable) -> Floats:
    ranges = table.adverse_events[table.adverse_events.duration > 0]
    return _ratio(table.per_case(ranges, ranges.duration) / SECOND, table.per_case(ranges))


def _idle_time(table: TimelineTable) -> Floats:
    return _of_labels(table, table.seconds[:, table.labels.flags["idle"]].sum(axis=1))


def _idle_share(table: TimelineTable) -> Floats:
    return _ratio(_idle_time(table), table.seconds.sum(axis=1))


def _switches(table: TimelineTable, level: int) -> Floats:
    return _of_labels(table, table.switches[level])


def _returns(table: TimelineTable, level: int) -> Floats:
    return _of_labels(table, table.returns[level])


def _of_labels(table: TimelineTable, values: Floats) -> Floats:
    """A case may have nothing but events."""
    return np.where(table.has_segments, values, np.nan)


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return top / np.where(bottom > 0, bottom, np.nan)
