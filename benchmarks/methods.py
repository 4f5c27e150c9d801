"""What the default model is compared with: on the same cases and encoder, each case held out in turn."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.corpus import load_recordings
from benchmarks.figures import Figure
from inference.classifiers.paper.preset import PAPER, SINGLE_FRAME, PaperPreset
from inference.classifiers.paper.settings import PaperSettings
from inference.decoding.evidence import Decoding
from inference.devices import best_device
from inference.evaluation.scoring import HEADLINE_SCORES, DecodedCase, Scores, score
from inference.recording import UNLABELLED, LabelPath, Recording
from inference.training.cross_validation import cross_validate
from inference.training.recipe import Recipe

# Two cores would take many hours over the full preset. This keeps its 30 LSTMs and all of its training, at a sixth
# of the width, and predicts once for each of these videos' frames, which last 4 s.
PAPER_ON_A_CPU = PaperPreset(PaperSettings(width=128, members=1, hop=4))


def run(data: Path) -> list[Figure]:
    paper, figures = PAPER if best_device().type == "cuda" else PAPER_ON_A_CPU, []
    presets = {"single frame": SINGLE_FRAME, f"paper at width {paper.settings.width}": paper}
    for folder in ("cholec80", "cholec80-instruments"):
        cases, paths, spec = load_recordings(data / folder)
        table = {"elapsed time only": elapsed_time(cases, paths)}
        table |= {name: cross_validate(cases, paths, spec, recipe=Recipe(each)) for name, each in presets.items()}
        for name, row in table.items():
            figures += [Figure(f"{folder}, {name}: {column}", row[column]) for column in HEADLINE_SCORES]
    return figures


def elapsed_time(recordings: Sequence[Recording], paths: Sequence[LabelPath]) -> Scores:
    """The label that the other cases most often have at the same share of their length."""
    decoded = []
    for case in recordings:
        share, votes = np.arange(len(case.labels)) / len(case.labels), np.full((len(case.labels), len(paths)), 1e-9)
        for other in (other for other in recordings if other is not case):
            labels = other.labels[(share * len(other.labels)).astype(int)]
            votes += np.eye(len(paths))[labels] * (labels != UNLABELLED)[:, None]
        posterior = votes / votes.sum(axis=1, keepdims=True)
        decoding = Decoding(posterior.argmax(axis=1), posterior, np.arange(len(paths)))
        decoded.append(DecodedCase(case.name, case.labels, decoding))
    return score(decoded, paths)
