"""What both networks are told about a case's labels and frames."""

import numpy as np

from inference.forecast.compact.frame_cues import Earlier, frame_cues
from inference.forecast.compact.history import History
from inference.forecast.tree import Tree
from inference.recording import Floats, Labels, Recording


class Cues:
    def __init__(
        self, recording: Recording, tree: Tree, readout: Floats | None, earlier: Earlier | None = None
    ) -> None:
        self._first = earlier.seconds if earlier else 0
        self._history = History(recording.labels, tree, self._first)
        self._frame_cues = None if readout is None else frame_cues(recording.features, readout, earlier)

    def at(self, moments: Labels) -> Floats:
        """[N, M, C], with the frames' last."""
        history = self._history.cues(moments)
        if self._frame_cues is None:
            return history
        return np.concatenate([history, self._frame_cues[moments - self._first]], axis=-1)
