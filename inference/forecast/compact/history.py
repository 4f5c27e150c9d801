"""What a case's labels, up to each moment and no further, say about every node of the taxonomy."""

import numpy as np
from numpy.typing import NDArray

from inference.forecast.tree import Tree
from inference.recording import UNLABELLED, Floats, Labels, runs

MEMORY_SECONDS = (8.0, 40.0, 200.0, 1000.0)
MEMORY_CHANGES = (3.0, 20.0)
SUCCESSOR_FADE, REMEMBERED_SUCCESSORS = 0.9, 256  # any earlier one has faded to nothing
CUES = 2 * len(MEMORY_SECONDS) + 2 * len(MEMORY_CHANGES) + 8


def carried_forward(labels: Labels) -> Labels:
    """The labels with each gap filled by the label before it."""
    return labels[np.maximum.accumulate(np.where(labels == UNLABELLED, 0, np.arange(len(labels))))]


class History:
    """One pass over a case's segments from `since` on, after which the cues of any such moment are a look-up."""

    def __init__(self, labels: Labels, tree: Tree, since: int = 0) -> None:
        self._tree = tree
        states, starts, _ = runs(carried_forward(labels))
        first = max(int(np.searchsorted(starts, since, side="right")) - 1, 0)
        self._states, self._starts = states[first:], starts[first:]
        self._namesakes = (tree.name[:, None] == tree.name).astype(np.float32)
        count, size = len(self._states), len(tree.nodes)
        self._active = self._nodes_of(self._states)
        # Each row holds what was known when that segment began.
        self._share = np.zeros((count, len(MEMORY_SECONDS), size), np.float32)
        self._visits = np.zeros((count, len(MEMORY_CHANGES), size), np.float32)
        self._followed, self._entered, self._left, self._last_stay = np.zeros((4, count, size), np.float32)
        successors = np.zeros((len(tree.paths), size), np.float32)
        if first:
            self._sum_up(states[: first + 1], starts[: first + 1], successors)
        for now in range(1, count):
            was, active, start = self._active[now - 1], self._active[now], self._starts[now]
            fade = np.exp((self._starts[now - 1] - start) / np.array(MEMORY_SECONDS))[:, None]
            self._share[now] = self._share[now - 1] * fade + was * (1 - fade)
            self._visits[now] = self._visits[now - 1] * np.exp(-1 / np.array(MEMORY_CHANGES))[:, None] + (was & ~active)
            self._entered[now] = np.where(active & ~was, start, self._entered[now - 1])
            self._left[now] = np.where(was & ~active, start, self._left[now - 1])
            self._last_stay[now] = np.where(was & ~active, start - self._entered[now], self._last_stay[now - 1])
            if was.any():
                former = self._states[now - 1]
                successors[former] = SUCCESSOR_FADE * successors[former] + (active & ~was)
            self._followed[now] = successors[self._states[now]]

    def _sum_up(self, states: Labels, starts: Labels, successors: Floats) -> None:
        """Fills the first row with what a pass over these segments would end on, in a small part of the time."""
        states, starts = states[::-1], starts[::-1]  # the latest first
        active = self._nodes_of(states)
        entering, leaving = active[:-1] & ~active[1:], active[1:] & ~active[:-1]
        kept = -np.diff(np.exp((starts - starts[0]) / np.array(MEMORY_SECONDS)[:, None]))
        self._share[0] = _weighted_sums(kept, active[1:])
        self._visits[0] = _weighted_sums(np.exp(-np.arange(len(leaving)) / np.array(MEMORY_CHANGES)[:, None]), leaving)
        for node, is_active in enumerate(np.ascontiguousarray(active.T)):
            turns = [*starts[np.flatnonzero(np.diff(is_active))[:3]], 0, 0, 0]  # entries and exits take turns
            left, entered_before = turns[1:3] if is_active[0] else turns[:2]
            self._entered[0, node] = turns[0] if is_active[0] else entered_before
            self._left[0, node], self._last_stay[0, node] = left, left - entered_before
        for state in set(states[1:].tolist()) - {UNLABELLED}:
            followers = entering[np.flatnonzero(states[1:] == state)[:REMEMBERED_SUCCESSORS]]
            successors[state] = SUCCESSOR_FADE ** np.arange(len(followers)) @ followers
        self._followed[0] = successors[states[0]]

    def _nodes_of(self, states: Labels) -> NDArray[np.bool_]:
        return np.asarray(self._tree.runs_through[states] & (states != UNLABELLED)[:, None])

    def cues(self, moments: Labels) -> Floats:
        """[N, M, CUES], each roughly between 0 and 1."""
        segment = np.searchsorted(self._starts, moments, side="right") - 1
        now = moments[:, None].astype(np.float32)
        active, left, visits = self._active[segment], self._left[segment], self._visits[segment]
        dwell = (now - self._starts[segment, None] + 1).astype(np.float32)
        fade = np.exp(-dwell / np.array(MEMORY_SECONDS, np.float32))[..., None]
        share = self._share[segment] * fade + active[:, None] * (1 - fade)
        followed, held = self._followed[segment], now - self._entered[segment] + 1
        single = [
            active,
            active * _scaled(held),
            active / held,
            (left > 0) * (1 - _scaled(now - left + 1)),
            (left > 0) & (left == self._starts[segment, None]),
            _scaled(self._last_stay[segment] + 1),
            np.sqrt(followed / 4),
            np.broadcast_to(_scaled(now + 1), active.shape),
        ]
        counts = [share, share @ self._namesakes, visits / 4, visits @ self._namesakes / 4]
        cues = np.concatenate([np.stack(single, axis=1), *map(np.sqrt, counts)], axis=1, dtype=np.float32)
        return np.ascontiguousarray(cues.swapaxes(1, 2))


def _weighted_sums(weights: Floats, rows: NDArray[np.bool_]) -> Floats:
    """Without the rows that have faded away."""
    counted = weights.max(axis=0) > 1e-12
    return np.asarray(weights[:, counted] @ rows[counted])


def _scaled(seconds: Floats) -> Floats:
    """0 for a second, and 1 for about an hour."""
    return np.log(seconds) / 8
