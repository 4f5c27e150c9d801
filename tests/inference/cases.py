"""Small generated operations for tests."""

import numpy as np

from inference.decoding.decoder import Decoder, DecoderSettings, LevelScores
from inference.decoding.transitions import LevelCounts
from inference.hierarchy import level_classes
from inference.recording import Recording

PATHS = [
    ("Setup",),
    ("Dissect", "Mucosa", "Cut"),
    ("Dissect", "Mucosa", "Wash"),
    ("Dissect", "Mucosa", "Bleed"),
    ("Close", "Suture"),
    ("Close", "Never seen"),
]
SETUP, CUT, WASH, BLEED, SUTURE, NEVER_SEEN = range(len(PATHS))
FEATURES = 24
_COMMON_LOOK, *_PATH_LOOKS = np.random.default_rng(0).normal(size=(1 + len(PATHS), FEATURES))


def generated_case(number: int, noise: float = 1.0) -> Recording:
    """Two long phases around short alternating actions and one brief bleed, with a look of the patient's own."""
    random = np.random.default_rng([1, number])
    actions = [(label, random.integers(5, 12)) for label in [CUT, WASH] * 6]
    actions.insert(random.integers(1, len(actions)), (BLEED, 4))
    segments = np.array([(SETUP, random.integers(30, 60)), *actions, (SUTURE, random.integers(30, 60))])
    labels = np.repeat(*segments.T)
    patient = 4 * _COMMON_LOOK + 0.5 * random.normal(size=FEATURES)
    features = np.array(_PATH_LOOKS)[labels] + patient + noise * random.normal(size=(len(labels), FEATURES))
    return Recording(f"case-{number}", features.astype(np.float32), labels)


def evidence_from(seen, timelines, paths=PATHS, strength=1.0, smoothing=0.5):
    """From a classifier that sees these labels, and a decoder that learned from those timelines."""
    decoder = Decoder.learn(timelines, paths)
    scores = [LevelScores(strength * np.eye(level.max() + 1)[level[seen]], level) for level in level_classes(paths)]
    one_look_a_sample = [DecoderSettings(smoothing, float(level.segment_length), 1.4) for level in decoder.counts]
    return decoder.evidence(scores, one_look_a_sample)


def flat_chain(timeline, paths):
    parents = np.zeros(paths, dtype=int)
    return LevelCounts.of([timeline], parents).transitions(np.arange(paths), parents, 1.0, top=True)
