"""Inference in a hidden Markov model."""

import numpy as np

from inference.decoding.transitions import Transitions
from inference.recording import Floats, Labels


def marginals(likelihood: Floats, transitions: Transitions) -> Floats:
    """Each state's posterior among its siblings, by forward-backward. `likelihood` is [T, K], or [T, batch, K]."""
    from_past = _messages(likelihood, transitions.first, transitions.step)
    from_future = _messages(likelihood[::-1], transitions.last, transitions.step.T.copy())[::-1]
    joint = from_past * likelihood * from_future
    return np.asarray(joint / (joint @ transitions.siblings))


def viterbi(gain: Floats, change_cost: Floats) -> Labels:
    """The states that maximise the sum of `gain[t, state]` less the sum of `change_cost[previous, state]`."""
    totals = np.empty_like(gain)
    totals[0] = gain[0]
    for time in range(1, len(gain)):
        totals[time] = gain[time] + (totals[time - 1, :, None] - change_cost).max(axis=0)
    # Finding each predecessor again on the way back is cheaper than recording all K of them on the way out.
    states = np.empty(len(gain), dtype=np.int64)
    states[-1] = totals[-1].argmax()
    for time in range(len(gain) - 2, -1, -1):
        states[time] = (totals[time] - change_cost[:, states[time + 1]]).argmax()
    return states


def _messages(likelihood: Floats, start: Floats, step: Floats) -> Floats:
    """What everything before each time says about the state there, up to a factor."""
    messages = np.empty_like(likelihood)
    message, states = start, len(start)
    step_and_total = np.hstack([step, step @ (step > 0)])  # one product also gives each family's sum
    for time, observed in enumerate(likelihood):
        messages[time] = message
        both = (message * observed) @ step_and_total
        message = both[..., :states] / both[..., states:]
    return messages
