"""Forecast quality with each case held out in turn, and the speed of both kinds of agents."""

import os
from collections.abc import Callable
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

import numpy as np

from annotations.models import Project
from benchmarks.corpus import ingest
from benchmarks.figures import Figure
from indexer.forecasting.corpus import Corpus
from indexer.jobs.foreground import raise_if_failed, run_in_foreground
from indexer.training.jobs import EVALUATE_FORECASTS, ForecastEvaluationOptions
from inference.devices import best_device
from inference.features.spec import FeatureSpec
from inference.forecast.compact.agents_fit import fit_compact
from inference.forecast.compact.history import carried_forward
from inference.forecast.loop import roll
from inference.forecast.schedule import Schedule
from inference.forecast.tree import Tree
from inference.forecast.vlm.agents import FRAME_SIZE, VlmAgents, VlmForecaster
from inference.forecast.vlm.scorer import Scorer
from inference.progress import silent
from inference.recording import UNLABELLED, Recording
from inference.selftest.random_models import random_qwen

HOUR = 3600
TEMSET_LOG_LOSS = {"1": 0.56, "5": 1.62, "30": 2.62, "60": 2.90}
# The share of the transition table's log loss that is to be saved at 30 and 60 s.
SKILL = {"temset": 0.1, "psi-ava": 0.1, "cholec80-timelines": 0.1, "cholec80-instruments": 0.1, "cholec80": 0.0}
TARGETS = {
    "temset next label, top-3": 0.75,
    "cholec80-timelines next label, accuracy": 0.6,
    "cholec80-timelines time left, mean error in minutes": 7.0,
}
QWEN_7B_TEXT = {
    **{"vocab_size": 152064, "hidden_size": 3584, "intermediate_size": 18944},
    **{"num_hidden_layers": 28, "num_attention_heads": 28, "num_key_value_heads": 4},
    "rope_parameters": {"rope_type": "default", "rope_theta": 1e6, "mrope_section": [16, 24, 24]},
}
QWEN_7B_VISION = {"depth": 32, "hidden_size": 1280, "intermediate_size": 3420, "num_heads": 16, "out_hidden_size": 3584}


def run(data: Path) -> list[Figure]:
    projects = {name: ingest(data / name) for name in SKILL}
    corpus = Corpus(projects["temset"], FeatureSpec(), silent)
    figures = [_hour_of_forecasts(corpus)]
    for name, project in projects.items():
        scores = _evaluate(project)
        figures += _horizons(name, scores, SKILL[name]) + _answers(name, scores)
        if scores["with_frames"]:
            figures += _horizons(f"{name} with frames", scores["with_frames"], None)
        if name == "temset":
            figures += _temset(scores)
    if best_device().type == "cuda":
        seconds = vlm_step_seconds(random_qwen(corpus.tree, QWEN_7B_TEXT, QWEN_7B_VISION), corpus.tree)
        figures.append(Figure("seconds for one VLM decision step, 7B with random weights", seconds, 0.5))
    else:
        print("The VLM's decision step is not measured: there is no GPU.")
    return figures


def _evaluate(project: Project) -> dict[str, Any]:
    job = run_in_foreground(EVALUATE_FORECASTS, project, ForecastEvaluationOptions(as_it_looked=False))
    raise_if_failed(job)
    return dict(job.result)


def _horizons(name: str, scores: dict[str, Any], skill: float | None) -> list[Figure]:
    figures = []
    for seconds, row in scores["horizons"].items():
        table = row["transition_table"]["log_loss"]
        target = None if skill is None else table * (1 - skill * (int(seconds) >= 30))
        figures += [
            Figure(f"{name} log loss at {seconds} s", row["log_loss"], target),
            Figure(f"{name} log loss at {seconds} s, the table", table),
        ]
    return figures


def _answers(name: str, scores: dict[str, Any]) -> list[Figure]:
    figures = []

    def add(title: str, row: dict[str, Any], key: str, unit: int = 1) -> None:
        title = f"{name} {title}"
        figures.append(Figure(title, row[key] / unit, TARGETS.get(title), higher_is_better=key != "mean_error"))
        figures.append(Figure(f"{title}, the usual answer", row["usual"][key] / unit))

    for level, what in {0: "phase", len(scores["next"]) - 1: "label"}.items():
        add(f"next {what}, accuracy", scores["next"][level], "accuracy")
        add(f"next {what}, top-3", scores["next"][level], "top3")
        add(f"time to the next {what}, mean error in seconds", scores["change_s"][level], "mean_error")
        add(f"time to the next {what}, share in the 80% range", scores["change_s"][level], "coverage")
    add("time left, mean error in minutes", scores["remaining_s"], "mean_error", unit=60)
    add("time left, share in the 80% range", scores["remaining_s"], "coverage")
    if name == "cholec80-timelines":
        figures.append(Figure(f"{name} time left, that share's distance from 0.8", abs(figures[-2].value - 0.8), 0.05))
    return figures


def _temset(scores: dict[str, Any]) -> list[Figure]:
    figures = [Figure("temset top-3 at 30 s", scores["horizons"]["30"]["top3"], 0.6, higher_is_better=True)]
    for seconds, row in scores["horizons"].items():
        baseline = max(row["nothing_changes"]["accuracy"], row["transition_table"]["accuracy"])
        target = baseline - 0.005 if int(seconds) <= 5 else baseline
        figures += [
            Figure(f"temset log loss at {seconds} s, against a fixed limit", row["log_loss"], TEMSET_LOG_LOSS[seconds]),
            Figure(f"temset accuracy at {seconds} s", row["accuracy"], target, higher_is_better=True),
            Figure(f"temset calibration error at {seconds} s", row["calibration_error"], 0.05),
        ]
    return figures


def _hour_of_forecasts(corpus: Corpus) -> Figure:
    model = fit_compact(corpus.recordings, corpus.tree, Schedule())
    labels = carried_forward(max((recording.labels for recording in corpus.recordings), key=len))
    hour = Recording("an hour", np.zeros((HOUR, 0)), labels[labels != UNLABELLED][:HOUR])
    seconds = _median_seconds(lambda: model.both(hour, np.arange(HOUR)))
    return Figure(f"seconds to forecast every second of an hour, on {os.cpu_count()} cores", seconds, 5)


def vlm_step_seconds(scorer: Scorer, tree: Tree) -> float:
    """Encoding the image, then the controller and every agent's choices under every parent."""
    schedule = Schedule()
    forecaster = VlmForecaster("random", scorer, tree, schedule, dict.fromkeys(schedule.sizes, 0.0))
    image = np.random.default_rng(0).integers(256, size=(*FRAME_SIZE, 3), dtype=np.uint8)
    return _median_seconds(lambda: next(roll(VlmAgents(forecaster, image), tree, schedule, np.array([0]))))


def _median_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(5):
        start = perf_counter()
        work()
        times.append(perf_counter() - start)
    return median(times)
