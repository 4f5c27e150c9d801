"""Models and their scores as text for a terminal."""

from statistics import fmean
from typing import Any


def describe_model(result: dict[str, Any]) -> str:
    source = f"learned from {len(result['cases'])} cases" if result["cases"] else "was imported"
    use = (
        "It is active."
        if result["active"]
        else f"To use it: scopeline model --project NAME --number {result['number']} --activate"
    )
    if result["new_labels"]:
        levels = "".join(f", and the level {name}" for name in result["new_levels"])
        use = f"Using it would add {len(result['new_labels'])} of its labels to the project{levels}. {use}"
    if names := result["new_event_types"]:
        use = f"Using it would add these event types to the project: {', '.join(names)}. {use}"
    if result["synthetic"]:
        source += ". It has seen only generated video, so its scores say nothing about real operations"
    table = f"\n{score_table(result['scores'])}" if "cases" in result["scores"] else ""
    return f"Model {result['number']} {source}. {result['verdict']} {use}{table}{event_table(result['events'])}"


def describe_evaluation(scores: dict[str, Any]) -> str:
    return score_table(scores) + event_table(scores["events"])


def event_table(rows: list[dict[str, Any]]) -> str:
    """It starts on a new line. Guessing scores an event's share of the reviewed time."""
    if not rows:
        return ""
    scored = [row for row in rows if row["average_precision"] is not None]
    if len(scored) > 1:
        means = {name: fmean(row[name] for row in scored) for name in ("average_precision", "prevalence")}
        rows = [*rows, {"name": "Mean", **means}]
    width = max(len("Event"), *(len(row["name"]) for row in rows))
    lines = [f"{row['name']:{width}}  {_event_cells(row)}" for row in rows]
    return "\n".join(["", f"{'Event':{width}}  Average precision  By guessing", *lines])


def _event_cells(row: dict[str, Any]) -> str:
    if row["average_precision"] is None:
        return "too few reviewed cases to hold one out"
    return f"{row['average_precision']:17.3f}  {row['prevalence']:11.3f}"


def score_table(scores: dict[str, Any]) -> str:
    rows = [(case["name"], case) for case in scores["cases"]] + [("Mean", scores)]
    width = max(len(name) for name, _ in [("Held-out case", None), *rows])
    lines = [
        f"{name:{width}}  {row['accuracy']:8.3f}  {row['macro_f1']:8.3f}  {row['edit']:5.3f}" for name, row in rows
    ]
    return "\n".join([f"{'Held-out case':{width}}  Accuracy  Macro F1   Edit", *lines])
