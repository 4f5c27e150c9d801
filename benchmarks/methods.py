"""The methods side by side on Cholec80, on one encoder, each case held out in turn; and the cost of fine-tuning."""

import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from django.conf import settings

from benchmarks.corpus import ingest
from benchmarks.figures import Figure
from indexer.features.training_set import TrainingSet, training_set
from inference.classifiers.paper.preset import PAPER, SINGLE_FRAME, PaperPreset, new_fit
from inference.classifiers.paper.settings import PaperSettings
from inference.classifiers.stalnet.encoder_fit import EncoderFit
from inference.decoding.evidence import Decoding
from inference.devices import best_device
from inference.evaluation.scoring import HEADLINE_SCORES, DecodedCase, Scores, score
from inference.features.frame_store import FramePool
from inference.features.spec import FeatureSpec
from inference.features.tuning_folder import TuningFolder
from inference.progress import silent
from inference.recording import UNLABELLED, LabelPath, Recording
from inference.training.cross_validation import cross_validate
from inference.training.recipe import Recipe

# Two cores would take many hours over the full preset. This keeps its 30 LSTMs and all of its training, at a sixth
# of the width, and predicts once for each of these videos' frames, which last 4 s.
PAPER_ON_A_CPU = PaperSettings(width=128, members=1, hop=4)
TIMED_STEPS = 3


def run(data: Path) -> list[Figure]:
    spec, on_gpu = FeatureSpec(), best_device().type == "cuda"
    cases = training_set(ingest(data / "cholec80"), spec, silent)
    videos = {each.case.name: [video.path for video in each.videos] for each in cases.case_features}
    tuning = TuningFolder(settings.HOME.scratch / "tuning", videos, spec)
    paper = "paper" if on_gpu else f"paper at width {PAPER_ON_A_CPU.width}"
    recipes = {
        "single frame": Recipe(SINGLE_FRAME),
        paper: Recipe(PAPER if on_gpu else PaperPreset(PAPER_ON_A_CPU)),
        "default": Recipe(),
        **({"fine-tuned": Recipe(tuning=tuning)} if on_gpu else {}),
    }
    table = {"elapsed time only": _elapsed_time(cases.recordings, cases.paths)}
    table |= {name: cross_validate(cases.recordings, cases.paths, spec, recipe=each) for name, each in recipes.items()}
    errors = (1 - table["default"]["accuracy"]) / (1 - table[paper]["accuracy"])
    return [
        *(Figure(f"{name}: {column}", row[column]) for name, row in table.items() for column in HEADLINE_SCORES),
        Figure(f"Frame errors of the default over those of {paper}", errors, 0.5),
        *([_epoch_speed_up(cases, tuning)] if on_gpu else []),
    ]


def _elapsed_time(recordings: Sequence[Recording], paths: Sequence[LabelPath]) -> Scores:
    """The label that the other cases most often have at the same share of their length."""
    outcomes = []
    for case in recordings:
        share, votes = np.arange(len(case.labels)) / len(case.labels), np.full((len(case.labels), len(paths)), 1e-9)
        for other in (other for other in recordings if other is not case):
            labels = other.labels[(share * len(other.labels)).astype(int)]
            votes += np.eye(len(paths))[labels] * (labels != UNLABELLED)[:, None]
        posterior = votes / votes.sum(axis=1, keepdims=True)
        outcomes.append(DecodedCase(case.name, case.labels, Decoding(posterior.argmax(axis=1), posterior)))
    return score(outcomes, paths)


def _epoch_speed_up(cases: TrainingSet, tuning: TuningFolder) -> Figure:
    """One pass over the video: each frame once, against the paper's window for each frame (a few steps, scaled)."""
    frames = tuning.frames(cases.recordings)
    ours = EncoderFit(tuning.new_encoder(), cases.recordings, frames, cases.paths)
    ours.run_epoch(0, silent, lambda loss: None)  # warms up
    started = time.perf_counter()
    ours.run_epoch(1, silent, lambda loss: None)
    our_seconds = time.perf_counter() - started

    paper = PaperSettings()
    fit = new_fit(cases.recordings, cases.paths, paper, tuning.new_encoder(), FramePool(frames))
    ends = [time.perf_counter() for _ in fit.steps([1e-4] * (TIMED_STEPS + 1))]
    steps = sum(len(case.images) for case in frames) / paper.batch
    speed_up = steps * (ends[-1] - ends[0]) / TIMED_STEPS / our_seconds
    return Figure("Times faster than the paper at a fine-tuning epoch", speed_up, 20, higher_is_better=True)
