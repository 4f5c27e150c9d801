"""Inference in a hidden Markov model."""

import numpy as np

from inference.decoding.transitions import Transitions
from inference.recording import Floats, Labels

# Steps. Each may shrink a message by 1e-22 or so, and the product of two messages must not underflow.
RESCALE_EVERY = 5


def marginals(likelihood: Floats, transitions: Transitions) -> Floats:
    """Each state's posterior among its siblings, by forward-backward. `likelihood` is [T, K], or [T, batch, K]."""
    from_past = _messages(likelihood, transitions.first, transitions.step)
    from_future = _messages(likelihood[::-1], transitions.last, transitions.step.T.copy())[::-1]
    joint = from_past * likelihood * from_future
    return np.asarray(joint / (joint @ transitions.siblings))


def filtered(likelihood: Floats, transitions: Transitions) -> Floats:
    """The same from the samples so far, by the forward pass alone."""
    joint = _messages(likelihood, transitions.first, transitions.step) * likelihood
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
    """What everything before each time says about the state there, up to a factor for each family."""
    messages = np.empty((len(likelihood) + 1, *likelihood.shape[1:]))
    messages[0], siblings = start, (step > 0).astype(float)
    for time, (observed, message, following) in enumerate(zip(likelihood, messages, messages[1:], strict=False)):
        np.dot(message * observed, step, out=following)
        if not time % RESCALE_EVERY:
            following /= np.dot(following, siblings)
    return messages[:-1]
