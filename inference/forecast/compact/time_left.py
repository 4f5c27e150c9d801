"""How long a case has left, judged by its precedents: the moments of other cases that had come as far.

A moment is like another if it is in the same phase, has been in it about as long, and has seen the same phases. Times
are logarithms, so that an answer can be scaled to a case that has been slower or quicker so far.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from inference.forecast.answers import DEVIATIONS
from inference.forecast.compact.tally import Tally
from inference.forecast.tree import Tree
from inference.recording import UNLABELLED, Floats, Labels

MAX_PRECEDENTS, PER_CASE = 2400, 80
# Added to times before their logarithms are taken, so that the first and last seconds are not worlds apart.
HELD_FLOOR, ELAPSED_FLOOR, LEFT_FLOOR = 60, 200, 30
SEEN_SECONDS = 60
PHASE_MATTERS, HELD_MATTERS = 1.5, 0.5  # against 1 for each phase that only one of two moments has seen
PACE = 0.3  # a case that has taken twice as long so far has 2 ** PACE times as long left
USUAL_SPREAD, IMAGINED_CASES = 0.7, 1.5  # these keep the range wide while there are few cases


def fit_time_left(timelines: Sequence[Labels], tree: Tree) -> dict[str, Floats]:
    """The precedents, spread evenly over each case."""
    rows = []
    for number, labels in enumerate(timelines):
        labelled = np.flatnonzero(labels != UNLABELLED)
        count = min(len(labelled), PER_CASE, -(-MAX_PRECEDENTS // len(timelines)))
        stagger = (0.5 + 0.618 * number) % 1
        moments = labelled[((np.arange(count) + stagger) * len(labelled) / count).astype(int)]
        # Halfway between counting every second and counting every case, so that one long case does not rule.
        weight = np.full(count, np.sqrt(len(labelled)) / count)
        rows.append((_places(Tally(labels, tree, moments)), np.log(len(labels) - moments + LEFT_FLOOR), weight))
    places, left, weight = (np.concatenate(column, dtype=np.float32) for column in zip(*rows, strict=True))
    return {"places": places, "left": left, "weight": weight, "cases": np.array([len(timelines)], np.float32)}


def time_left(precedents: Mapping[str, Floats], tally: Tally) -> Floats:
    """[N, QUANTILES], in seconds."""
    (here, elapsed), (there, elapsed_there) = _split(_places(tally)), _split(precedents["places"])
    closeness = 2 * here @ there.T - (there**2).sum(axis=1)  # minus the squared distance, but for a constant
    likeness = np.exp((closeness - closeness.max(axis=1, keepdims=True)).clip(min=-30)) * precedents["weight"]
    left = precedents["left"] - PACE * elapsed_there
    mean, square = (likeness @ left**power / likeness.sum(axis=1) for power in (1, 2))
    degrees = precedents["cases"][0] - 1
    variance = (degrees * (square - mean**2).clip(min=0) + IMAGINED_CASES * USUAL_SPREAD**2) / (
        degrees + IMAGINED_CASES
    )
    logs = (mean + PACE * elapsed)[:, None] + np.sqrt(variance)[:, None] * DEVIATIONS
    return np.asarray((np.exp(logs) - LEFT_FLOOR).clip(min=1), np.float32)


def _places(tally: Tally) -> Floats:
    """Which phase it is, which have been seen, and the logarithms of the time in this one and in all."""
    phases = tally.tree.nodes_of(0)
    seen = -np.expm1(-tally.seconds[:, phases] / SEEN_SECONDS)
    times = np.log1p(np.column_stack([tally.held[:, 0] / HELD_FLOOR, tally.moments / ELAPSED_FLOOR]))
    return np.hstack([PHASE_MATTERS * tally.active[:, phases], seen, times], dtype=np.float32)


def _split(places: Floats) -> tuple[Floats, Floats]:
    """What likeness goes by, and the time in all."""
    return np.column_stack([places[:, :-2], HELD_MATTERS * places[:, -2]]), places[:, -1]
