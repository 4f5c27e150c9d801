"""Forecasts from the video so far, on cases that neither STALNet nor the forecaster learned from."""

from pathlib import Path
from typing import Any

from benchmarks.corpus import ingest
from benchmarks.figures import Figure
from indexer.jobs.foreground import raise_if_failed, run_in_foreground
from indexer.training.jobs import EVALUATE_FORECASTS, ForecastEvaluationOptions
from inference.forecast.starts import FROM_VIDEO, STARTS, TABLE


def run(data: Path) -> list[Figure]:
    figures = []
    for name in ("cholec80", "cholec80-instruments"):
        job = run_in_foreground(EVALUATE_FORECASTS, ingest(data / name), ForecastEvaluationOptions())
        raise_if_failed(job)
        figures += _prelabels(name, job.result["as_it_looked"]["prelabels"])
        figures += _forecasts(name, job.result["as_it_looked"], STARTS)
        figures += _forecasts(f"{name} with frames", job.result["with_frames"]["as_it_looked"], STARTS[:2])
    return figures


def _prelabels(title: str, levels: list[dict[str, Any]]) -> list[Figure]:
    figures = []
    for name, level in zip(("phase", "instrument", "whole label"), levels, strict=False):
        figures.append(Figure(f"{title}, {name}: accuracy of the commonest label", level["commonest"]))
        for kind in ("causal", "hindsight"):
            figures += [Figure(f"{title}, {name}: {kind} {score}", value) for score, value in level[kind].items()]
    return figures


def _forecasts(title: str, scores: dict[str, Any], starts: tuple[str, ...]) -> list[Figure]:
    figures = []
    for start in starts:
        own, name = scores[start], f"{title}, {start.replace('_', ' ')}"
        for seconds, row in own["horizons"].items():
            figures.append(Figure(f"{name}: accuracy at {seconds} s", row["accuracy"]))
            if "log_loss" in row:
                target = scores[TABLE]["horizons"][seconds]["log_loss"] if start == FROM_VIDEO else None
                figures.append(Figure(f"{name}: log loss at {seconds} s", row["log_loss"], target))
        if "next" in own:
            figures += [
                Figure(f"{name}: the next label is right", own["next"][-1]),
                Figure(f"{name}: error of the time left, in minutes", own["remaining_s"]["mean_error"] / 60),
                Figure(f"{name}: its range holds the truth", own["remaining_s"]["coverage"]),
            ]
    return figures
