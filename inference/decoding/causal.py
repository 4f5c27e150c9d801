"""Decoding that never looks ahead, and never takes back what it has said."""

from dataclasses import replace

import numpy as np

from inference.decoding.evidence import Decoding, Evidence, LevelEvidence, change_costs, relative_likelihood, softened
from inference.decoding.markov import filtered
from inference.recording import Floats, Labels

# A change must first gain this share of what it costs with hindsight, since waiting costs something too. On a level
# of short segments that is next to nothing, so it must also gain this many samples.
COST_SHARE, MIN_GAIN = 0.5, 0.5


def decode_causally(evidence: Evidence) -> Decoding:
    """Row n is how things looked after n samples, so there is one row more than there are samples.

    The posterior follows the evidence at once. The labels follow it only when it has persisted.
    """
    labels: Labels = np.zeros(len(evidence) + 1, dtype=int)
    posterior: Floats = np.ones((len(labels), 1))
    for level in evidence.levels:
        level = replace(level, log_likelihood=np.pad(level.log_likelihood, ((1, 0), (0, 0))))
        given_parent = filtered(relative_likelihood(level.log_likelihood), level.transitions)
        given_parent = softened(given_parent, level.transitions, level.temperature)
        labels = _steady_timeline(given_parent, labels, level)
        posterior = posterior[:, level.parents] * given_parent
    return Decoding(labels, posterior, evidence.paths)


def _steady_timeline(given_parent: Floats, parents: Labels, level: LevelEvidence) -> Labels:
    """A node is kept until a sibling has gained the cost of that change on it, in samples expected to be right."""
    gain = np.where(level.parents == parents[:, None], given_parent, -np.inf)
    labels: Labels = gain.argmax(axis=1)
    cost, lead = COST_SHARE * change_costs(level.transitions) + MIN_GAIN, np.zeros(gain.shape[1])
    for time in range(1, len(gain)):
        held = labels[time - 1]
        if parents[time] == parents[time - 1]:
            lead = np.maximum(lead + gain[time] - gain[time, held], 0)
            if lead[labels[time]] <= cost[held, labels[time]]:
                labels[time] = held
        if labels[time] != held:
            lead[:] = 0
    return labels
