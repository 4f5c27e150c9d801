"""Forecasts and their scores as text for a terminal."""

from typing import Any

from annotations.segments import SECOND, clock
from indexer.forecasting.outlook import NOTICE

Result = dict[str, Any]

ORIGINS = {
    "person": "A person set this label.",
    "prelabel": "This label is a pre-label, which a model made from the whole recording.",
}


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
