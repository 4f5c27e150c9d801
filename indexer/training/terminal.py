"""What the commands that train and score share."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from pathlib import Path
from typing import Any

from inference.classifiers.presets import PRESETS

LEARNING_OPTIONS = ("encoder", "preset", "fine_tune", "seed")


def add_learning_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--encoder", type=_encoder, metavar="NAME", help="a timm name, or a folder that holds a model")
    parser.add_argument("--preset", choices=PRESETS, help="the paper's network, or its single-frame baseline")
    parser.add_argument("--fine-tune", action=BooleanOptionalAction, help="train the encoder too; slow without a GPU")
    parser.add_argument("--seed", type=_seed, metavar="N")


def _seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**31:
        raise ArgumentTypeError("it must be a whole number from 0 to 2147483647")
    return int(text)


def _encoder(name: str) -> str:
    """A folder is stored in full, since a worker does not start from the same place."""
    return str(Path(name).resolve()) if name and Path(name).is_dir() else name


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
