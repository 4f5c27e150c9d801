"""Telling whether a recording looks like the ones that a model learned from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from inference.recording import Floats

LANDMARKS = 1024
MARGIN = 1.25  # how much stranger than the strangest training case a recording may be
MIN_LIMIT = 0.03  # compression alone moves a frame about this far


@dataclass(frozen=True, eq=False)
class Familiarity:
    landmarks: Floats  # [N, D], the unit features of frames spread over the training cases
    limit: float  # a recording farther than this from them is unfamiliar

    @classmethod
    def learn(cls, cases: Sequence[Floats]) -> Self:
        groups = [_spread_frames(case, max(LANDMARKS // len(cases), 1)) for case in cases]
        landmarks, margin = np.concatenate(groups), MARGIN
        if len(groups) == 1:  # a case's two halves stand in for two patients, but differ less
            groups, margin = np.array_split(landmarks, min(2, len(landmarks))), MARGIN**2
        distances = [
            _distance(group, np.concatenate(others))
            for number, group in enumerate(groups)
            if (others := groups[:number] + groups[number + 1 :])
        ]
        return cls(landmarks, max(margin * max(distances, default=0), MIN_LIMIT))

    def is_unfamiliar(self, features: Floats) -> bool:
        return _distance(_spread_frames(features, LANDMARKS), self.landmarks) > self.limit


def _spread_frames(features: Floats, count: int) -> Floats:
    frames = features[np.linspace(0, len(features) - 1, min(count, len(features))).astype(int)].astype(np.float32)
    return np.asarray(frames / (np.linalg.norm(frames, axis=1, keepdims=True) + 1e-12))


def _distance(frames: Floats, landmarks: Floats) -> float:
    """The cosine distance from the median frame to its nearest landmark."""
    return float(np.median(1 - (frames @ landmarks.T).max(axis=1)))
