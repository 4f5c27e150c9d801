"""Fitting the blend to cases that the agents did not learn from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inference.forecast.answers import QUANTILES
from inference.forecast.baselines import labels_ahead
from inference.forecast.compact.agents import CompactForecaster
from inference.forecast.compact.blend import Blend
from inference.forecast.compact.sampling import sample_moments
from inference.forecast.outcomes import ENDS, Outcomes, last_moments
from inference.recording import UNLABELLED, Floats, Recording

# The cautious blend counts for this much evidence. Seconds are too much alike to count one by one.
IMAGINED_CHANGES, IMAGINED_CASES = 3, 3
ROUNDS = 60
PULLS = np.linspace(0, 1, 11)
STRETCH_LIMITS = (0.7, 2.0)


@dataclass(frozen=True, eq=False)
class Trial:
    """How a held-out case went. Each row is a moment, and ends with how much it counts."""

    chances: list[Floats]  # for each row of `Blend.shares`: what each of the three gave to the truth
    times: list[Floats]  # for each row of `Blend.timing`: the agents' quantiles, the usual median and the truth
    changes: int


def try_out(model: CompactForecaster, case: Recording, count: int) -> Trial:
    """On about `count` moments."""
    horizons, tree = model.schedule.horizons, model.tree
    [(moments, weight)] = sample_moments([case.labels], count, seed=0)
    forecast, own = model.with_blend(Blend.agents_alone(len(horizons), tree.depth)).both(case, moments)
    now, each, truth = case.labels[moments], np.arange(len(moments)), Outcomes.of(case.labels, tree, moments)
    table, usual, chances = model.weights["transitions"], model.usual_for(now), []
    for column, then in enumerate(labels_ahead(case.labels, moments, horizons).T):
        rows = np.column_stack([forecast[each, column, then], table[now, column, then], now == then, weight])
        chances.append(rows[then != UNLABELLED])
    for then, imminent in zip(truth.next.T, truth.imminent.T, strict=True):
        at = np.flatnonzero(imminent & (then != ENDS))
        chances.append(np.column_stack([own.next[at, then[at]], usual.next[at, then[at]], 0 * at, weight[at]]))
    real, known = [truth.remaining_s, *truth.change_s.T], [each, *truth.known.T]
    times = [
        np.column_stack([own.times[:, row], usual.times[:, row, 1], real[row], weight])[known[row]]
        for row in range(1 + tree.depth)
    ]
    times[0][:, -1] /= np.sqrt(weight.sum())  # a case ends only once, so a long one must not rule the time left
    return Trial(chances, times, len(last_moments(case.labels)))


def fit_blend(trials: Sequence[Trial], horizons: int, depth: int) -> Blend:
    blend = Blend.cautious(horizons, depth)
    changes, trust = sum(trial.changes for trial in trials), len(trials) / (len(trials) + IMAGINED_CASES)
    for shares, *rows in zip(blend.shares, *(trial.chances for trial in trials), strict=True):
        if any(map(len, rows)):
            shares[:] = _shares(np.concatenate(rows), shares, changes / (changes + IMAGINED_CHANGES))
    for timing, *rows in zip(blend.timing, *(trial.times for trial in trials), strict=True):
        if any(map(len, rows)):
            timing[:] = _timing(np.concatenate(rows), timing, trust)
    return blend


def _shares(rows: Floats, cautious: Floats, trust: float) -> Floats:
    """Those with the lowest log loss, by expectation maximisation."""
    chances, weights, shares = rows[:, :-1], rows[:, -1] / rows[:, -1].sum(), cautious
    for _ in range(ROUNDS):
        shares = trust * shares * (weights / (chances @ shares) @ chances) + (1 - trust) * cautious
    return shares


def _timing(rows: Floats, cautious: Floats, trust: float) -> Floats:
    """The pull with the least error, and the stretches that leave a tenth of the truths on either side."""
    (low, median, high, usual, truth), weights = np.log(rows[:, :-1]).T, rows[:, -1]
    errors = np.abs(np.exp(median + PULLS[:, None] * (usual - median)) - np.exp(truth)) @ weights
    pull = trust * PULLS[errors.argmin()] + (1 - trust) * cautious[0]
    miss = truth - median - pull * (usual - median)
    needed = np.stack([-miss / (median - low).clip(min=0.1), miss / (high - median).clip(min=0.1)])
    stretches = np.quantile(needed, QUANTILES[-1], axis=1, weights=weights, method="inverted_cdf")
    return np.append(pull, trust * stretches.clip(*STRETCH_LIMITS) + (1 - trust) * cautious[1:])
