"""Forecasts and their scores as text for a terminal."""

from typing import Any

from annotations.segments import SECOND, clock
from indexer.forecasting.answer_scores import answer_lines
from indexer.forecasting.causal_scores import causal_lines
from indexer.forecasting.generators import PICTURE_SCORES
from indexer.forecasting.outlook import NOTICE

Result = dict[str, Any]

ORIGINS = {
    "person": "A person set this label.",
    "prelabel": "This is how the video looked to the model then, without hindsight. It was {confidence:.0%} sure.",
}


def describe_outlook(result: Result) -> str:
    source = result["forecaster"]
    lines = [
        f"{result['case']} at {clock(result['second'] * SECOND)}: {result['state']['path']}",
        ORIGINS[result["state_from"]].format_map(result),
    ]
    for level in result["levels"]:
        ends = [{"path": "End of the operation", "probability": level["ends"]}] if level["ends"] >= 0.05 else []
        lines += [f"Next {level['name'].lower()}, in {_about(level['change_s'])}:", *_likely(level["next"] + ends)]
    remaining_s = result["remaining_s"]
    lines.append(f"Time left: {_about(remaining_s)}." if remaining_s else "Retrain to see what comes next, and when.")
    for horizon in result["horizons"]:
        lines.append(f"In {horizon['seconds']} s ({horizon['change']:.0%} chance of another label):")
        lines += _likely(horizon["likely"])
    lines += [
        f"Generated, if {change['state']['path']} comes next: {change['file'] or 'no other case shows it'}"
        for change in result.get("changes", [])
    ]
    lines += [f"Generated, {frame['seconds']} s ahead: {frame['file']}" for frame in result.get("frames", [])]
    learned = " It learned from this case." if source["learned_from_case"] else ""
    return "\n".join([*lines, f"Forecaster {source['number']}: {source['description']}.{learned}", NOTICE])


def _about(seconds: dict[str, int]) -> str:
    return "about {median} ({low} to {high})".format_map({name: clock(each * SECOND) for name, each in seconds.items()})


def _likely(guesses: list[Result]) -> list[str]:
    ranked = sorted(guesses, key=lambda guess: -guess["probability"])
    return [f"  {guess['probability']:6.1%}  {guess['path']}" for guess in ranked]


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
        lines += _picture_scores(row, skipped=("psnr", "ssim", "ms_ssim"))
    if row := result["scores"].get("next_change"):
        lines += ["Drawn for the label that really came next:", *_picture_scores(row)]
    return "\n".join(lines)


def _picture_scores(row: Result, skipped: tuple[str, ...] = ()) -> list[str]:
    return [
        f"         {title}: preview {row['previews'][name]:.3f}, repeated frame {row['repeated_frame'][name]:.3f}"
        for name, title in PICTURE_SCORES.items()
        if name in row["previews"] and name not in skipped
    ]


def score_table(scores: Result) -> str:
    lines = ["Horizon  Accuracy  Top-3  Log loss  Nothing changes: accuracy  Transition table: accuracy  log loss"]
    for seconds, row in scores["horizons"].items():
        table = row["transition_table"]
        lines.append(
            f"{seconds:>5} s  {row['accuracy']:8.3f}  {row['top3']:5.3f}  {row['log_loss']:8.3f}"
            f"  {row['nothing_changes']['accuracy']:25.3f}  {table['accuracy']:26.3f}  {table['log_loss']:8.3f}"
        )
    return "\n".join(lines + answer_lines(scores) + causal_lines(scores))
