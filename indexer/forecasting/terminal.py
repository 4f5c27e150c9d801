"""Forecasts and their scores as text for a terminal, and the options that train them."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from annotations.errors import Refusal
from annotations.segments import SECOND, clock
from indexer.forecasting.outlook import NOTICE
from indexer.forecasting.schedules import schedule_of
from indexer.training.terminal import LEARNING_OPTIONS

Result = dict[str, Any]

TUNING_OPTIONS = ("updates", "moments", "perceptual")
MAX_COUNT = 10**6
ORIGINS = {
    "person": "A person set this label.",
    "prelabel": "This label is a pre-label, which a model made from the whole recording.",
}


def add_horizons_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--horizons", metavar="LIST", help="forecast horizons and step sizes; default 1,5,30/5,60/5")


def checked_horizons(text: str | None) -> str | None:
    """Refuses bad ones before any work is done."""
    schedule_of(text)
    return text


def add_tuning_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("instead, train a forecast module on the cases of the latest training")
    either = group.add_mutually_exclusive_group()
    named: dict[str, Any] = {"nargs": "?", "const": "", "metavar": "NAME", "type": _name_or_folder}
    either.add_argument("--vlm", help="VLM agents, on an image-text model's name or folder", **named)
    either.add_argument("--generator", help="previews, on a Stable Diffusion checkpoint or from nothing", **named)
    group.add_argument("--updates", type=_count, metavar="N", help="optimiser steps")
    group.add_argument("--moments", type=_count, metavar="N", help="held-out moments to score")
    group.add_argument("--perceptual", action="store_true", help="also score LPIPS, FID and KID; downloads 650 MB")


def tuning_options(options: dict[str, Any], module: str) -> dict[str, Any]:
    ordinary = [name for name in ("exclude", "horizons", "activate", *LEARNING_OPTIONS) if name != "seed"]
    if unused := _given(options, ordinary):
        raise Refusal(f"--{module} follows the latest training, so it takes no {unused}. Train with that first.")
    if module == "vlm" and options["perceptual"]:
        raise Refusal("--perceptual scores pictures, so it goes with --generator.")
    return {"base": options[module], **{name: options[name] for name in (*TUNING_OPTIONS, "seed")}}


def refuse_tuning_options(options: dict[str, Any]) -> None:
    if unused := _given(options, TUNING_OPTIONS):
        raise Refusal(f"{unused} has no effect without --vlm or --generator.")


def _given(options: dict[str, Any], names: Iterable[str]) -> str | None:
    return next((f"--{name.replace('_', '-')}" for name in names if options[name]), None)


def _count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= MAX_COUNT:
        raise ArgumentTypeError(f"it must be a whole number from 1 to {MAX_COUNT}")
    return int(text)


def _name_or_folder(text: str) -> str:
    """A worker has another working directory."""
    return str(Path(text).resolve()) if text and Path(text).is_dir() else text


def describe_outlook(result: Result) -> str:
    source = result["forecaster"]
    lines = [
        f"{result['case']} at {clock(result['second'] * SECOND)}: {result['state']['path']}",
        ORIGINS[result["state_from"]],
    ]
    for horizon in result["horizons"]:
        lines.append(f"In {horizon['seconds']} s ({horizon['change']:.0%} chance of a change):")
        lines += [f"  {guess['probability']:6.1%}  {guess['path']}" for guess in horizon["likely"]]
    lines += [f"Generated, {frame['seconds']} s ahead: {frame['file']}" for frame in result.get("frames", [])]
    learned = " It learned from this case." if source["learned_from_case"] else ""
    return "\n".join([*lines, f"Forecaster {source['number']}: {source['description']}.{learned}", NOTICE])


def describe_forecaster(result: Result) -> str:
    scores = score_table(result["scores"]) if result["scores"] else "No case could be held out to score it."
    use = "" if result["active"] else " It comes into use when its model is made active."
    return f"Forecaster {result['number']}: {result['description']}. Cases: {len(result['cases'])}.{use}\n{scores}"


def describe_evaluation(result: Result) -> str:
    tables = [("From labels", result), ("From labels and frames", result["with_frames"])]
    return "\n".join(f"{name}, on held-out cases:\n{score_table(scores)}" for name, scores in tables if scores)


def describe_generator(result: Result) -> str:
    lines = [f"{result['description']}. Cases: {len(result['cases'])}."]
    if not result["scores"]:
        return f"{lines[0]} No case could be held out to score it."
    lines.append("Horizon  Log loss: DM  with VG  PSNR: preview  repeated frame  SSIM: preview  repeated frame")
    for seconds, row in result["scores"]["horizons"].items():
        preview, repeated = row["previews"], row["repeated_frame"]
        lines.append(
            f"{seconds:>5} s  {row['dm']['log_loss']:12.3f}  {row['dm_with_vg']['log_loss']:7.3f}"
            f"  {preview['psnr']:13.1f}  {repeated['psnr']:14.1f}  {preview['ssim']:13.3f}  {repeated['ssim']:14.3f}"
        )
        lines += [
            f"         {name.upper()}: preview {preview[name]:.3f}, repeated frame {repeated[name]:.3f}"
            for name in ("lpips", "fid", "kid")
            if name in preview
        ]
    return "\n".join(lines)


def score_table(scores: Result) -> str:
    lines = ["Horizon  Accuracy  Top-3  Log loss  Nothing changes: accuracy  Transition table: accuracy  log loss"]
    for seconds, row in scores["horizons"].items():
        table = row["transition_table"]
        lines.append(
            f"{seconds:>5} s  {row['accuracy']:8.3f}  {row['top3']:5.3f}  {row['log_loss']:8.3f}"
            f"  {row['nothing_changes']['accuracy']:25.3f}  {table['accuracy']:26.3f}  {table['log_loss']:8.3f}"
        )
    return "\n".join(lines)
