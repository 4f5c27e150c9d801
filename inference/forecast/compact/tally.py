"""A case's running totals and its latest changes, up to each moment and no further."""

import numpy as np

from inference.forecast.compact.history import carried_forward
from inference.forecast.tree import Tree
from inference.recording import UNLABELLED, Floats, Labels, runs

REMEMBERED_SEGMENTS = 96


class Tally:
    """For N moments that have a label. A gap belongs to the label before it."""

    def __init__(self, labels: Labels, tree: Tree, moments: Labels) -> None:
        self.tree, self.moments = tree, moments
        states, starts, ends = runs(carried_forward(labels[: moments.max(initial=0) + 1]))
        states, starts, ends = (each[states != UNLABELLED] for each in (states, starts, ends))
        segments, self._row = np.unique(np.searchsorted(starts, moments, side="right") - 1, return_inverse=True)
        self._states, self._segments, self._lengths = states, segments, ends - starts
        nodes, segment = tree.lineage[states], segments[self._row]
        entering = np.diff(nodes, axis=0, prepend=-1) != 0
        self.states = states[segment]
        self.active = tree.runs_through[self.states]
        self.held = moments[:, None] + 1 - np.maximum.accumulate(entering * starts[:, None])[segment]  # [N, depth]

        def summed(amounts: Labels, side: int) -> Floats:
            """[N, M]: over the segments before each moment's own, or up to it if `side` is 1."""
            first_counted = np.searchsorted(segments + side, np.arange(len(states)), side="right")
            cells = (first_counted[:, None] * len(tree.nodes) + nodes).ravel()
            sums = np.bincount(
                cells, np.broadcast_to(amounts, nodes.shape).ravel(), (len(segments) + 1) * len(tree.nodes)
            )
            return sums.reshape(-1, len(tree.nodes)).cumsum(axis=0).astype(np.float32)[self._row]

        self.seconds = summed(self._lengths[:, None], 0) + self.active * self.held[:, -1:].astype(np.float32)  # [N, M]
        self._visits = summed(entering, 1)

    def cues(self) -> list[Floats]:
        """Each is [N, M], and roughly between 0 and 1."""
        tree, seconds, visits, active = self.tree, self.seconds, self._visits, self.active.astype(np.float32)
        namesakes, is_top = (tree.name[:, None] == tree.name).astype(np.float32), tree.parent < 0
        elapsed, held = self.moments[:, None].astype(np.float32) + 1, self.held[:, tree.level].astype(np.float32)
        by_name, segment = seconds @ namesakes, self._segments[self._row, None]
        return [
            np.log1p(seconds) / 8,
            np.sign(seconds),
            np.sqrt(seconds / (np.where(is_top, elapsed, seconds[:, tree.parent]) + 10)),
            np.sqrt(by_name / (elapsed + 30)),
            np.log1p(visits) / 4,
            np.log1p(seconds / (visits + 0.5)) / 6,
            np.log1p(by_name / (visits @ namesakes + 0.5)) / 6,
            active @ namesakes,
            np.where(is_top, 1, active[:, tree.parent]),
            *(active * np.exp(-held / fade) for fade in (4, 16, 64)),
            active * np.log(np.where(segment, self._lengths[segment - 1], 1), dtype=np.float32) / 4,
            active * np.log((elapsed + 30) / (segment + 3), dtype=np.float32) / 4,
            *(cue[self._row] for cue in self._order_cues(namesakes)),
        ]

    def _order_cues(self, namesakes: Floats) -> list[Floats]:
        """For each segment: what came just before, and what surrounded its label earlier in this case."""
        places = self._segments[:, None] - np.arange(REMEMBERED_SEGMENTS + 2)  # the latest first
        past = np.where(places >= 0, self._states[places.clip(min=0)], UNLABELLED)
        nodes = np.vstack([self.tree.runs_through, np.zeros(len(self.tree.nodes))]).astype(np.float32)[past[:, :-2]]
        again, names = past == past[:, :1], np.where(places >= 0, self.tree.name[self.tree.lineage[past, -1]], -1)

        def recalled(chosen: Labels, fade: float) -> Floats:
            weights = chosen * fade ** (chosen.cumsum(axis=1, dtype=np.float32) - 1)
            return np.asarray((weights[:, None] @ nodes)[:, 0])

        followed = recalled(again[:, 1:-1], 0.98)
        preceded = recalled(np.roll(again[:, :-2], 1, axis=1) & (places[:, :-2] < places[:, :1]), 0.9)
        followed_name = recalled(names[:, 1:-1] == names[:, :1], 0.95) @ namesakes
        followed_pair = recalled(again[:, 1:-1] & (past[:, 2:] == past[:, 1:2]), 0.9)
        return [
            nodes[:, 1] @ namesakes,
            nodes[:, 2],
            nodes[:, 3],
            np.sqrt(followed / (followed @ self.tree.siblings.astype(np.float32) + 1)),
            np.sqrt(preceded / 4),
            np.sqrt(followed_name / 8),
            np.sqrt(followed_pair / 3),
        ]
