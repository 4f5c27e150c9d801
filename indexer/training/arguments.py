"""The arguments of the commands that train and score."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from annotations.errors import Refusal
from indexer.forecasting.jobs import PictureTrainingOptions
from indexer.forecasting.schedules import schedule_of
from inference.classifiers.presets import PRESETS

TUNING_OPTIONS = ("updates", "moments", "perceptual")
MAX_COUNT = 10**6
LEARNING_OPTIONS = ("encoder", "preset", "fine_tune", "seed", "horizons")


def add_learning_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--encoder", type=_name_or_folder, metavar="NAME", help="a timm name, or a folder that holds a model"
    )
    parser.add_argument("--preset", choices=PRESETS, help="the paper's network, or its single-frame baseline")
    parser.add_argument(
        "--fine-tune", action=BooleanOptionalAction, help="train the encoder too, as short labels do by default"
    )
    parser.add_argument("--seed", type=_seed, metavar="N")


def add_horizons_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--horizons", metavar="LIST", help="forecast horizons and step sizes; default 1,5,30/5,60/5")


def chosen(options: dict[str, Any], *more: str) -> dict[str, Any]:
    """Those of the learning options, and of `more`, that were given. Refuses bad horizons before any work is done."""
    schedule_of(options["horizons"])
    return _present(options, (*LEARNING_OPTIONS, *more))


def add_tuning_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("instead, train a forecast module on the cases of the latest training")
    either = group.add_mutually_exclusive_group()
    named: dict[str, Any] = {"nargs": "?", "const": "", "metavar": "NAME", "type": _name_or_folder}
    either.add_argument("--vlm", help="VLM agents, on an image-text model's name or folder", **named)
    either.add_argument(
        "--generator", help="previews, on a Stable Diffusion checkpoint or from real precedents", **named
    )
    group.add_argument("--updates", type=_count, metavar="N", help="optimiser steps")
    group.add_argument("--moments", type=_count, metavar="N", help="held-out moments to score")
    group.add_argument("--perceptual", action="store_true", help="also score LPIPS, FID and KID; downloads 650 MB")


def tuning_options(options: dict[str, Any], module: str) -> PictureTrainingOptions:
    ordinary = [name for name in ("exclude", "activate", *LEARNING_OPTIONS) if name != "seed"]
    if unused := _given(options, ordinary):
        raise Refusal(f"--{module} follows the latest training, so it takes no {unused}. Train with that first.")
    if module == "vlm" and options["perceptual"]:
        raise Refusal("--perceptual scores pictures, so it goes with --generator.")
    return PictureTrainingOptions(base=options[module], **_present(options, (*TUNING_OPTIONS, "seed")))


def refuse_tuning_options(options: dict[str, Any]) -> None:
    if unused := _given(options, TUNING_OPTIONS):
        raise Refusal(f"{unused} has no effect without --vlm or --generator.")


def _present(options: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: options[name] for name in names if options[name] is not None}


def _given(options: dict[str, Any], names: Iterable[str]) -> str | None:
    return next((f"--{name.replace('_', '-')}" for name in names if options[name]), None)


def _count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= MAX_COUNT:
        raise ArgumentTypeError(f"it must be a whole number from 1 to {MAX_COUNT}")
    return int(text)


def _seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**31:
        raise ArgumentTypeError("it must be a whole number from 0 to 2147483647")
    return int(text)


def _name_or_folder(name: str) -> str:
    """A folder is stored in full, since a worker does not start from the same place."""
    return str(Path(name).resolve()) if name and Path(name).is_dir() else name
