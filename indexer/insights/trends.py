"""A measure over time, for each surgeon."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from math import isnan
from statistics import median
from typing import Any

from indexer.insights.drawing import SMALL_SAMPLE, count_cases
from indexer.insights.measures import Measure
from indexer.library.filters import SearchLinks

MOST_PERIODS = 18
EVERYONE = "All surgeons"  # in place of those whom the viewer may not tell apart


@dataclass(frozen=True)
class Period:
    since: date
    until: date
    place: float  # from 0 for the first to 1 for the last
    cases: int
    median: float


def trends(cases: Iterable[tuple[str, date | None, float]]) -> dict[str, list[Period]]:
    """From each case's surgeon, date and value. The surgeon with most cases comes first."""
    known = [
        (name, day.year * 12 + day.month - 1, value) for name, day, value in cases if name and day and not isnan(value)
    ]
    if not known:
        return {}
    first, last = min(month for _, month, _ in known), max(month for _, month, _ in known)
    months = next((each for each in (1, 3, 6) if last // each - first // each < MOST_PERIODS), 12)
    values: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for name, month, value in known:
        values[name][month // months].append(value)

    def period(number: int, own: list[float]) -> Period:
        steps = last // months - first // months
        place = (number - first // months) / steps if steps else 0.5
        until = _first_day((number + 1) * months) - timedelta(days=1)
        return Period(_first_day(number * months), until, place, len(own), median(own))

    busiest = sorted(values, key=lambda name: (-sum(map(len, values[name].values())), name))
    return {name: [period(*each) for each in sorted(values[name].items())] for name in busiest}


def panels(shown: dict[str, list[Period]], measure: Measure, links: SearchLinks) -> dict[str, Any]:
    """For insights/charts/trends.html: one for each surgeon, all on the same axes."""
    everything = [period for periods in shown.values() for period in periods]
    top = max(period.median for period in everything)
    return {
        "top": measure.unit.show(top),
        "since": min(period.since for period in everything),
        "until": max(period.until for period in everything),
        "panels": [_panel(surgeon, periods, top, measure, links) for surgeon, periods in shown.items()],
    }


def _panel(surgeon: str, periods: list[Period], top: float, measure: Measure, links: SearchLinks) -> dict[str, Any]:
    points = [
        {
            "x": f"{10 + 240 * each.place:.1f}",
            "y": f"{100 - 90 * each.median / (top or 1):.1f}",
            "small": each.cases < SMALL_SAMPLE,
            "text": f"From {each.since:%b %Y}: {measure.unit.show(each.median)}, {count_cases(each.cases)}",
            "url": links(
                surgeon=None if surgeon == EVERYONE else surgeon,
                since=max(each.since, links.base["since"] or date.min),
                until=min(each.until, links.base["until"] or date.max),
                **measure.search,
            ),
        }
        for each in periods
    ]
    line = " ".join(f"{point['x']},{point['y']}" for point in points)
    return {
        "surgeon": surgeon,
        "cases": count_cases(sum(each.cases for each in periods)),
        "points": points,
        "line": line,
    }


def _first_day(month: int) -> date:
    return date(month // 12, month % 12 + 1, 1)
