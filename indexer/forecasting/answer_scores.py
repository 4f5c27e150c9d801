"""The scores of what comes next, how soon and how long is left, as a table for a page or a terminal."""

from typing import Any, NamedTuple

from annotations.segments import SECOND, clock
from annotations.taxonomy.paths import LEVEL_NAMES

Scores = dict[str, Any]


class Row(NamedTuple):
    question: str
    measure: str
    forecaster: str
    usual: str


HEADINGS = Row("Question", "Measure", "Forecaster", "Usual answer")


def answer_rows(scores: Scores) -> list[Row]:
    """None for VLM agents, or for a forecaster that an earlier version stored."""
    rows = []
    for name, label, wait in zip(LEVEL_NAMES, scores.get("next", []), scores.get("change_s", []), strict=False):
        if label:
            for key, measure in (("accuracy", "The likeliest is right"), ("top3", "Among the three shown")):
                rows.append(Row(f"Next {name.lower()}", measure, f"{label[key]:.0%}", f"{label['usual'][key]:.0%}"))
        rows += _time_rows(f"Time to the next {name.lower()}", wait)
    return rows + _time_rows("Time left", scores.get("remaining_s"))


def answer_lines(scores: Scores) -> list[str]:
    if not (rows := answer_rows(scores)):
        return []
    width = max(len(row.question) for row in rows)
    return [
        f"{row.question:{width}}  {row.measure:25}  {row.forecaster:>10}  {row.usual:>12}" for row in [HEADINGS, *rows]
    ]


def _time_rows(question: str, scores: Scores | None) -> list[Row]:
    if not scores:
        return []
    both = scores, scores["usual"]
    return [
        Row(question, "Mean error", *(clock(round(each["mean_error"]) * SECOND) for each in both)),
        Row(question, "The range holds the truth", *(f"{each['coverage']:.0%}" for each in both)),
    ]
