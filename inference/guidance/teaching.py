"""Learning from a person's answers within one case, in milliseconds.

Where the model was wrong about a sample, it is probably wrong in the same way about those that look like it or lie near
it. So its errors at the known samples are spread over the case by kernel ridge regression.
"""

from dataclasses import replace

import numpy as np

from inference.decoding.evidence import Evidence, LevelEvidence
from inference.guidance.basis import Basis, Known
from inference.guidance.looks import likeness
from inference.guidance.spacing import spread_by
from inference.recording import Floats, Labels, runs

MOST_EXAMPLES = 512
NEARNESS_WEIGHT = 0.15  # beside likeness
NEARNESS_RANGE = 0.15  # of a typical segment
RIDGE = 0.15
LOOKS_PER_SEGMENT = 12.0  # see `DecoderSettings`
LEAST_CHANCE = 0.02  # limits how far a lesson can move the odds


def taught(basis: Basis, known: Known) -> Evidence:
    levels = [_taught_level(basis, known, number) for number in range(len(basis.names))]
    return replace(basis.evidence, levels=levels)


def _taught_level(basis: Basis, known: Known, number: int) -> LevelEvidence:
    """Labels go by name, so what is learned about an action holds under every task."""
    level, names, pinned = basis.evidence.levels[number], basis.names[number], known.pinned(number)
    if not len(pinned):
        return level
    examples = _examples(pinned, names[known.labels[pinned]])
    before = basis.chances_by_name[number]
    errors = np.eye(before.shape[1])[names[known.labels[examples]]] - before[examples]
    kernel = _kernel(basis, examples, NEARNESS_RANGE * basis.typical_lengths[number])
    weights = np.linalg.solve(kernel[examples] + RIDGE * np.eye(len(examples)), errors).astype(np.float32)
    after = np.clip(before + kernel @ weights, 0, 1)
    lesson = np.log((after + LEAST_CHANCE) / (before + LEAST_CHANCE)) * (
        LOOKS_PER_SEGMENT / basis.typical_lengths[number]
    )
    name_of_node = np.zeros(len(level.parents), dtype=int)
    name_of_node[basis.evidence.nodes[number]] = names
    return replace(level, log_likelihood=level.log_likelihood + lesson[:, name_of_node])


def _examples(pinned: Labels, names: Labels) -> Labels:
    """A long confirmed stretch must not crowd out a short fix."""
    _, starts, ends = runs((pinned - np.arange(len(pinned))) * (names.max() + 1) + names)
    return pinned[spread_by(np.repeat(1 / (ends - starts), ends - starts), MOST_EXAMPLES)]


def _kernel(basis: Basis, examples: Labels, reach: float) -> Floats:
    """[T, examples]"""
    times = np.arange(len(basis.evidence), dtype=np.float32) / np.float32(reach)
    nearness: Floats = np.exp(-np.minimum(np.abs(times[:, None] - times[examples]), 30))
    if basis.looks is None:
        return nearness
    return NEARNESS_WEIGHT * nearness + (1 - NEARNESS_WEIGHT) * likeness(basis.looks, basis.looks[examples])
