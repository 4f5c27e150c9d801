"""Evidence for timing the decoder, where there are labels but no model."""

from collections.abc import Sequence

import numpy as np

from inference.decoding.calibration import choose_settings
from inference.decoding.decoder import Decoder, LevelScores
from inference.decoding.evidence import Evidence
from inference.hierarchy import level_classes
from inference.recording import LabelPath, Labels


def noisy_evidence(truth: Labels, paths: Sequence[LabelPath]) -> Evidence:
    random = np.random.default_rng(0)
    scores = [
        LevelScores(random.normal(3.0 * (classes[truth, None] == np.unique(classes))), classes)
        for classes in level_classes(paths)
    ]
    return Decoder.learn([truth], paths).evidence(scores, choose_settings([], len(scores)))
