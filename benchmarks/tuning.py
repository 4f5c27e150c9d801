"""Frozen against fine-tuned on generated video that follows TEMSET's timelines, cut down so that a CPU can do it."""

from collections.abc import Sequence
from pathlib import Path

from django.conf import settings

from benchmarks.corpus import generated_cases
from benchmarks.figures import Figure
from inference.classifiers.protocol import TrainingTask
from inference.classifiers.stalnet.ensemble import train_ensemble
from inference.classifiers.stalnet.tuned import train_tuned
from inference.evaluation.scoring import HEADLINE_SCORES, score
from inference.features.spec import FeatureSpec
from inference.features.tuning_folder import TuningFolder
from inference.recording import LabelPath, Recording

TRAINING, HELD_OUT = slice(1, 4), slice(4, 6)  # five cases of middling length
FRAMES_PER_EPOCH = 1500


def run(data: Path) -> list[Figure]:
    cases, paths, videos = generated_cases(data / "temset")
    return compare(cases, paths, TuningFolder(settings.HOME.scratch / "tuning", videos, FeatureSpec()))


def compare(cases: Sequence[Recording], paths: Sequence[LabelPath], tuning: TuningFolder) -> list[Figure]:
    task = TrainingTask(cases[TRAINING], paths)
    models = (
        train_ensemble(task),
        train_tuned(task, tuning, max_frames_per_epoch=FRAMES_PER_EPOCH),
    )
    frozen, tuned = (score([each.decode(case, tuning) for case in cases[HELD_OUT]], paths) for each in models)
    return [Figure(f"Generated video, fine-tuned: {name}", tuned[name], frozen[name], True) for name in HEADLINE_SCORES]
