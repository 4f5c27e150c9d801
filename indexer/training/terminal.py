"""Models and their scores as text for a terminal."""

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
    if result["synthetic"]:
        source += ". It has seen only generated video, so its scores say nothing about real operations"
    table = f"\n{score_table(result['scores'])}" if "cases" in result["scores"] else ""
    return f"Model {result['number']} {source}. {result['verdict']} {use}{table}"


def score_table(scores: dict[str, Any]) -> str:
    rows = [(case["name"], case) for case in scores["cases"]] + [("Mean", scores)]
    width = max(len(name) for name, _ in [("Held-out case", None), *rows])
    lines = [
        f"{name:{width}}  {row['accuracy']:8.3f}  {row['macro_f1']:8.3f}  {row['edit']:5.3f}" for name, row in rows
    ]
    return "\n".join([f"{'Held-out case':{width}}  Accuracy  Macro F1   Edit", *lines])
