"""How long each node of the taxonomy lasts, as a distribution."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from inference.forecast.tree import Tree
from inference.recording import Floats, Labels

LOG_SECONDS = np.linspace(np.log(0.5), np.log(1e6), 128)
# A node's own durations take over from a smooth curve, and that from the rest of its level, as they outnumber these.
SMOOTH_WEIGHT, SPREAD_WEIGHT, MEAN_WEIGHT = 8, 4, 0.3
USUAL_SECONDS, USUAL_SPREAD = 60, 0.7  # the spread is of logarithms, so this is a factor of two
NARROWEST = 0.05


def fit_durations(nodes: Labels, seconds: Labels, tree: Tree) -> Floats:
    """[M, LOG_SECONDS]: the log of the chance that each node lasts longer, from stays in nodes and their lengths."""
    logs, size = np.log(seconds), len(tree.nodes)
    stays = np.bincount(nodes, minlength=size)
    squares = np.bincount(nodes, logs**2, size) - np.bincount(nodes, logs, size) ** 2 / stays.clip(min=1)
    curves = []
    for level in range(tree.depth):
        peers, everyone = tree.nodes_of(level), logs[tree.level[nodes] == level]
        mean, between = (everyone.mean(), everyone.var()) if len(everyone) else (np.log(USUAL_SECONDS), 0)
        within = (squares[peers].sum() + 2 * USUAL_SPREAD**2) / ((stays[peers] - 1).clip(min=0).sum() + 2)
        for node in range(peers.start, peers.stop):
            own, count = logs[nodes == node], stays[node]
            variance = (squares[node] + SPREAD_WEIGHT * within) / (count - 1 + SPREAD_WEIGHT)
            spread = np.sqrt(variance * (1 + 1 / count) if count else between + 2 * within)
            smooth = _longer([(own.sum() + MEAN_WEIGHT * mean) / (count + MEAN_WEIGHT)], spread)
            seen = _longer(own, 0.9 * spread * (count + 1) ** -0.2)  # the usual width for a kernel density
            curves.append(np.log((SMOOTH_WEIGHT * smooth + seen) / (SMOOTH_WEIGHT + count)))
    return np.array(curves, np.float32)


def lasting(durations: Floats, nodes: Labels, held: Labels, ahead: Sequence[int] | Labels) -> Floats:
    """[N, depth, len(ahead)]: the log of the chance that nodes which have lasted so long are still there by then."""
    logs = np.log(held[..., None] - 0.5 + np.append(0, ahead))
    place = ((logs - LOG_SECONDS[0]) / (LOG_SECONDS[1] - LOG_SECONDS[0])).clip(0, len(LOG_SECONDS) - 1.001)
    below, rows = place.astype(int), nodes[..., None]
    curve = durations[rows, below] + (place - below) * (durations[rows, below + 1] - durations[rows, below])
    return np.asarray(curve[..., 1:] - curve[..., :1], np.float32)


def odds_against(log_chances: Floats) -> Floats:
    """As logits. Nothing is taken for certain."""
    return np.asarray(np.log(np.expm1(-log_chances.clip(-8, -1e-4))))


def _longer(centres: ArrayLike, spread: float) -> Floats:
    """The sum of log-logistic survival curves, whose long tails allow for a stay longer than any seen."""
    centres, counts = np.unique(centres, return_counts=True)
    return np.asarray(
        counts @ np.exp(-np.logaddexp(0, 1.75 * (LOG_SECONDS - centres[:, None]) / max(spread, NARROWEST)))
    )
