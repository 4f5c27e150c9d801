"""Forecasts from a label that may be wrong. The forecaster speaks for that label, and its tables for all the others."""

from dataclasses import replace

import numpy as np

from inference.forecast.answers import DEVIATIONS, QUANTILES, Answers
from inference.forecast.baselines import nothing_changes
from inference.forecast.compact.agents import CompactForecaster
from inference.recording import Floats, Labels


def hedged(model: CompactForecaster, forecast: Floats, states: Labels, belief: Floats) -> Floats:
    """`forecast` [N, horizons, K] was made from `states` [N], and `belief` [N, K] says how likely each state was."""
    table = nothing_changes(belief.shape[1], model.schedule.horizons) if model.table is None else model.table
    own, others = _split(belief, states)
    return np.asarray(own[:, None, None] * forecast + np.tensordot(others, table, 1), np.float32)


def hedged_answers(model: CompactForecaster, answers: Answers, states: Labels, belief: Floats) -> Answers:
    """The time left widens by how much the states disagree about it. What comes next is still what follows `states`."""
    assert model.usual
    own, others = _split(belief, states)
    weights = np.column_stack([own, others])[..., None]
    usual = np.broadcast_to(model.usual.remaining_s, (*others.shape, len(QUANTILES)))
    # Roots, because a long time left is also a less certain one.
    roots = np.sqrt(np.concatenate([answers.remaining_s[:, None], usual], axis=1))
    medians = roots[..., DEVIATIONS == 0]
    median = (weights * medians).sum(axis=1, keepdims=True)
    spread = np.sqrt((weights * ((roots - medians) ** 2 + (DEVIATIONS * (medians - median)) ** 2)).sum(axis=1))
    return replace(answers, remaining_s=(median[:, 0] + np.sign(DEVIATIONS) * spread).clip(min=0) ** 2)


def _split(belief: Floats, states: Labels) -> tuple[Floats, Floats]:
    is_state = states[:, None] == np.arange(belief.shape[1])
    return belief[is_state], belief * ~is_state
