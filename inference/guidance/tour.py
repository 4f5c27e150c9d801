"""The boundary tour: a strip of stills about one change of label, which narrows with each answer."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inference.guidance.belief import Belief
from inference.guidance.spacing import spread_by
from inference.recording import Labels, runs

STILLS = 12
LONE_MARGIN = 3  # samples
END_MARGIN = 3  # samples; the very first and last are often black
SUSPECT_ANSWERS = 3  # shown again on each side, where a segment rests on one still
# Below 1, this sends some stills to long stretches of slight doubt, where a model's costliest mistakes hide.
DOUBT_POWER = 0.5
WORTH_A_STRIP = 0.002  # the share of a case that must be expected to be wrong about a change


@dataclass(frozen=True, eq=False)
class Strip:
    level: int
    samples: Labels
    worthwhile: bool


def next_strip(belief: Belief, level: int) -> Strip | None:
    """About the most doubtful change. Each owns the time from the middle of one segment to that of the next."""
    settled = belief.known.depth > level
    if settled.all():
        return None
    doubt = np.where(settled, 0, belief.doubt[level] + 1e-12)
    _, starts, ends = runs(belief.nodes(level))
    edges = np.concatenate([[0], (starts + ends)[1:-1] // 2, [len(doubt)]])
    # One still is too little to rest a segment on, until the samples around it have been seen too.
    answers = np.add.reduceat(settled, starts)
    seen = answers > 1
    for lone in np.flatnonzero(answers == 1):
        near = slice(max(starts[lone] - LONE_MARGIN, 0), ends[lone] + LONE_MARGIN)
        seen[lone] = settled[near].all()
        if ends[lone] - starts[lone] == 1:
            doubt[near] = ~settled[near]
    at_stake = np.add.reduceat(doubt, edges[:-1])
    unseen = (~(seen[:-1] & seen[1:]) if len(seen) > 1 else ~seen) & (at_stake > 0)
    change = int(np.lexsort((at_stake, unseen))[-1])
    worthwhile = bool(unseen[change] or at_stake[change] > WORTH_A_STRIP * len(doubt))
    if not worthwhile and len(samples := _second_looks(settled, starts, ends)):
        return Strip(level, samples, worthwhile=True)
    sides = [np.arange(start, end) for start, end in zip(starts[change:][:2], ends[change:][:2], strict=True)]
    around = _both_sides(sides, belief.known.pinned(level), suspect=bool(unseen[change]))
    has_model = belief.basis.blank is None
    around = np.union1d(around, _unseen_ends(settled, edges[change], edges[change + 1], has_model=has_model))
    weights = doubt[edges[change] : edges[change + 1]] ** DOUBT_POWER
    return Strip(level, np.union1d(around, edges[change] + spread_by(weights, STILLS - len(around))), worthwhile)


def _both_sides(sides: list[Labels], pinned: Labels, *, suspect: bool) -> Labels:
    """The answers nearest to a change, so that a slip can be put right. A side that has none shows its middle."""
    answered = [np.intersect1d(side, pinned) for side in sides]
    count = SUSPECT_ANSWERS if suspect and all(map(len, answered)) else 1
    nearest = [answered[0][-count:], *(each[:count] for each in answered[1:])]
    return np.concatenate(
        [own if len(own) else side[[len(side) // 2]] for own, side in zip(nearest, sides, strict=True)]
    )


def _unseen_ends(settled: NDArray[np.bool_], start: int, stop: int, *, has_model: bool) -> Labels:
    """Of the case, if they are in this stretch. A short first or last phase has no change around it to give it away."""
    last, margin = len(settled) - 1, min(END_MARGIN, len(settled) // 4)
    opening, closing = settled[: 2 * margin + 1], settled[last - 2 * margin :]
    # A model knows how cases begin. Without one, only the very first sample can show a first phase of a moment.
    ends = [(margin if has_model else 0, opening), (margin, opening), (last - margin, closing)]
    return np.array([sample for sample, near in ends if start <= sample < stop and not near.any()], dtype=int)


def _second_looks(settled: NDArray[np.bool_], starts: Labels, ends: Labels) -> Labels:
    """The last strip has one still of each segment, next to an earlier answer, in case that was a slip.

    Two settled samples side by side therefore show that a segment has had its second look.
    """
    samples = []
    for start, end in zip(starts, ends, strict=True):
        answers = start + np.flatnonzero(settled[start:end])
        if 0 < len(answers) < end - start and not (np.diff(answers) == 1).any():
            middle = answers[np.abs(2 * answers - start - end).argmin()]
            samples.append(middle + 1 if middle + 1 < end else middle - 1)
    return np.array(samples[:STILLS], dtype=int)
