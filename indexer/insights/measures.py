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
COUNT = Unit("count", lambda count: f"{round(count, 1):,g}")
SHARE = Unit("share", lambda share: f"{share:.1%}")


@dataclass(frozen=True)
class Measure:
    key: str
    title: str
    unit: Unit
    of: Callable[[TimelineTable], Floats]  # for each case; NaN where it does not apply
    search: dict[str, str] = field(default_factory=dict)  # finds the clips behind it


def measures(labels: LabelTable) -> dict[str, Measure]:
    """Those that the taxonomy can tell: with no label flagged as an adverse event, a count of 0 would be a guess."""
    found = [Measure("length", "Length", SECONDS, lambda table: table.duration_us / SECOND)]
    if labels.flags["adverse_event"].any():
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


def _adverse_events(table: TimelineTable) -> Floats:
    return table.per_case(table.adverse_events)


def _time_to_control(table: TimelineTable) -> Floats:
    return _ratio(table.per_case(table.adverse_events, table.adverse_events.duration) / SECOND, _adverse_events(table))


def _idle_time(table: TimelineTable) -> Floats:
    seconds: Floats = table.seconds[:, table.labels.flags["idle"]].sum(axis=1)
    return seconds


def _idle_share(table: TimelineTable) -> Floats:
    return _ratio(_idle_time(table), table.seconds.sum(axis=1))


def _switches(table: TimelineTable, level: int) -> Floats:
    return table.switches[level]


def _returns(table: TimelineTable, level: int) -> Floats:
    """Every switch but those that enter a node for the first time."""
    node = table.labels.node[level]
    visited = np.count_nonzero(table.seconds @ (node[:, None] == np.unique(node)), axis=1)
    returns: Floats = table.switches[level] - np.maximum(visited - 1, 0)
    return returns


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return top / np.where(bottom > 0, bottom, np.nan)
