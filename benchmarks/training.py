"""Held-out quality on Cholec80's video and on generated video with TEMSET's timelines; the time to retrain."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np

from benchmarks.corpus import generated_cases, ingest, load_recordings
from benchmarks.figures import Figure
from benchmarks.programs import scopeline
from inference.classifiers.stalnet.ensemble import Ensemble
from inference.decoding.evidence import decode
from inference.evaluation.metrics import accuracy, macro_f1, segment_f1
from inference.evaluation.scoring import DecodedCase, score
from inference.features.spec import FeatureSpec
from inference.folds import split
from inference.hierarchy import level_classes
from inference.model import Model
from inference.recording import UNLABELLED, LabelPath, Labels, Recording, runs
from inference.training.cross_validation import held_out_models
from inference.training.recipe import Recipe

SEEDS = 3
TARGETS = {"accuracy": 0.87, "macro_f1": 0.82, "edit": 0.85, "calibration_error": 0.08}
EXCERPTS: dict[str, Callable[[int], list[slice]]] = {
    "first halves": lambda samples: [slice(samples // 2)],
    "10-minute excerpts": lambda samples: [slice(at, at + 600) for at in range(0, samples, 600)],
    "1-minute excerpts": lambda samples: [slice(at, at + 60) for at in range(0, samples, 60)],
}
SHORT_ACTION = 6

HeldOut = Sequence[tuple[Recording, Model]]


def run(data: Path) -> list[Figure]:
    return [*_cholec80(data / "cholec80"), *_generated_temset(data / "temset")]


def _cholec80(folder: Path) -> list[Figure]:
    recordings, paths, spec = load_recordings(folder)
    by_seed = [list(held_out_models(recordings, paths, spec, recipe=Recipe(seed=seed))) for seed in range(SEEDS)]
    scores = [
        score(
            [DecodedCase(case.name, case.labels, decode(model.predict(case.features))) for case, model in held], paths
        )
        for held in by_seed
    ]
    figures = [
        Figure(
            f"Cholec80 {name}, mean of {SEEDS} seeds",
            float(np.mean([row[name] for row in scores])),
            target,
            higher_is_better=name != "calibration_error",
        )
        for name, target in TARGETS.items()
    ]
    return figures + _excerpts([pair for held in by_seed for pair in held])


def _excerpts(held_out: HeldOut) -> list[Figure]:
    """The target is within a point of the same models when they assume nothing of a recording's mean or ends."""
    plain = [(case, _treating_all_as_excerpts(model)) for case, model in held_out]
    return [
        Figure(f"Cholec80 accuracy on {name}", _accuracy_on(held_out, cut), _accuracy_on(plain, cut) - 0.01, True)
        for name, cut in EXCERPTS.items()
    ]


def _treating_all_as_excerpts(model: Model) -> Model:
    model = deepcopy(model)
    ensemble = model.classifier
    assert isinstance(ensemble, Ensemble)
    for member in ensemble.members:
        member.usual_length.fill_(np.inf)
    return replace(model, classifier=replace(ensemble, decoder=replace(ensemble.decoder, case_length=np.inf)))


def _accuracy_on(held_out: HeldOut, cut: Callable[[int], list[slice]]) -> float:
    scores = []
    for case, model in held_out:
        predicted = np.concatenate(
            [decode(model.predict(case.features[span])).labels for span in cut(len(case.labels))]
        )
        scores.append(accuracy(case.labels[: len(predicted)], predicted))
    return float(np.mean(scores))


def _generated_temset(folder: Path) -> list[Figure]:
    cases, paths, videos = generated_cases(folder)
    spec = FeatureSpec()
    held_out = []
    for training, fold in split(cases, 3):
        model = Recipe().train(training, paths, spec)
        held_out += [(case, model) for case in fold]
    project = ingest(videos[cases[0].name][0].parents[1])
    seconds = scopeline("train", f"--project={project.name}", "--no-fine-tune").seconds  # the forecaster too
    hours = sum(len(case.labels) for case in cases) / 3600
    return [*_actions(held_out, paths), Figure(f"Seconds to retrain on {hours:.1f} hours of features", seconds, 60)]


def _actions(held_out: HeldOut, paths: Sequence[LabelPath]) -> list[Figure]:
    """Decoded timelines against the classifier's best guess at each sample."""
    true_paths = np.concatenate([case.labels for case, _ in held_out])
    # The prior counts the held-out cases too, which favours the guesses that decoding has to beat.
    log_prior = np.log(np.bincount(true_paths[true_paths != UNLABELLED], minlength=len(paths)) + 1)
    guesses = np.concatenate(
        [cast(Ensemble, model.classifier).log_likelihood(case.features) + log_prior for case, model in held_out]
    )
    decoded = np.concatenate([decode(model.predict(case.features)).labels for case, model in held_out])

    action_of = level_classes(paths)[-1]
    truth = np.where(true_paths == UNLABELLED, UNLABELLED, action_of[true_paths])
    bleeding = action_of[[path[-1] for path in paths].index("Bleeding")]
    actions, starts, ends = runs(truth)
    short = (actions != UNLABELLED) & (ends - starts <= SHORT_ACTION)

    def measure(predicted: Labels) -> dict[str, float]:
        found = np.logical_or.reduceat(predicted == truth, starts)
        false_bleeds = (predicted == bleeding) & (truth != bleeding) & (truth != UNLABELLED)
        true_bleeds = (predicted == bleeding) & (truth == bleeding)
        return {
            "action macro F1": macro_f1(truth, predicted),
            "action segment F1": segment_f1(truth, predicted, 0.5),
            "bleeding F1": 2 * true_bleeds.sum() / (true_bleeds.sum() + false_bleeds.sum() + (truth == bleeding).sum()),
            "share of bleeds found": found[actions == bleeding].mean(),
            f"share of actions up to {SHORT_ACTION} s found": found[short].mean(),
        }

    before, after = measure(action_of[guesses.argmax(axis=1)]), measure(action_of[decoded])
    figures = []
    for name, value in after.items():
        # A flickering timeline touches nearly every segment by chance, so only its F1 is a fair target.
        figures.append(Figure(f"Generated video: {name}", value, before[name] if name.endswith("F1") else None, True))
        if not name.endswith("F1"):
            figures.append(Figure(f"Generated video: {name}, before decoding", before[name]))
    return figures
