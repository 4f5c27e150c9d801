"""The scores of forecasts "as it looked then", as tables for a page or a terminal."""

from dataclasses import dataclass
from typing import Any

from annotations.segments import SECOND, clock
from annotations.taxonomy.paths import LEVEL_NAMES
from inference.forecast.starts import FROM_TRUTH, FROM_VIDEO, HEDGED_TABLE, TABLE, UNCHANGED

STARTS = {
    FROM_TRUTH: "Forecaster, from true labels",
    FROM_VIDEO: "Forecaster, from the video so far",
    HEDGED_TABLE: "Transition table, from the model's chances",
    TABLE: "Transition table, from the model's label",
    UNCHANGED: "Nothing changes, from the model's label",
}
PRELABELS = {"causal": "From the video so far", "hindsight": "From the whole recording"}


@dataclass(frozen=True)
class Table:
    title: str
    headings: list[str]
    rows: list[tuple[str, list[str]]]

    def __str__(self) -> str:
        lines = [(self.title, self.headings), *self.rows]
        width = max(len(name) for name, _ in lines)
        widths = [max(len(cells[column]) for _, cells in lines) + 2 for column in range(len(self.headings))]
        return "\n".join(name.ljust(width) + "".join(map(str.rjust, cells, widths)) for name, cells in lines)


def causal_tables(all_scores: dict[str, Any] | None) -> list[Table]:
    """From a forecaster's scores. There are none unless two of its cases had video."""
    if not (scores := (all_scores or {}).get("as_it_looked")):
        return []
    levels = scores["prelabels"]
    names = [*LEVEL_NAMES[: len(levels) - 1], "Whole label" if len(levels) > 1 else LEVEL_NAMES[0]]

    def forecasts(title: str, score: str) -> Table:
        rows = [
            (name, [f"{row[score]:.3f}" for row in scores[start]["horizons"].values()])
            for start, name in STARTS.items()
            if score == "accuracy" or start != UNCHANGED
        ]
        return Table(title, [f"{horizon} s" for horizon in scores[FROM_VIDEO]["horizons"]], rows)

    prelabels = [
        (name, [*(f"{level[kind]['accuracy']:.3f}" for level in levels), f"{levels[-1][kind]['segments']:.1f}"])
        for kind, name in PRELABELS.items()
    ]
    commonest = ("Always the commonest label", [*(f"{level['commonest']:.3f}" for level in levels), ""])
    answers = [(name, _answer_cells(scores[start])) for start, name in STARTS.items() if "next" in scores[start]]
    questions = [f"Next {name.lower()}" for name in LEVEL_NAMES[: len(scores[FROM_VIDEO]["next"])]]
    return [
        Table("Accuracy of the pre-label", [*names, "Segments per true one"], [*prelabels, commonest]),
        forecasts("Accuracy of the forecast", "accuracy"),
        forecasts("Log loss of the forecast", "log_loss"),
        Table("Right answers", [*questions, "Time left, off by", "In range"], answers),
    ]


def _answer_cells(scores: dict[str, Any]) -> list[str]:
    shares, left = ("" if share is None else f"{share:.0%}" for share in scores["next"]), scores["remaining_s"]
    return [*shares, clock(round(left["mean_error"]) * SECOND), f"{left['coverage']:.0%}"]


def causal_lines(scores: dict[str, Any]) -> list[str]:
    if not (tables := causal_tables(scores)):
        return []
    heading = f"As it looked then. Held-out cases with video: {scores['as_it_looked']['case_count']}."
    return [f"\n{each}" for each in (heading, *tables)] + [""]
