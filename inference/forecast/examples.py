"""Steps from real cases, with their pictures, for the VLM agents and the generator to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inference.errors import InferenceError
from inference.forecast.case_video import CaseVideo
from inference.progress import Progress
from inference.recording import Labels

SECONDS_PER_READ = 64


@dataclass(frozen=True, eq=False)
class Examples:
    """One entry for each example."""

    case: Labels
    second: Labels
    size: Labels  # of the step, in seconds
    before: Labels
    after: Labels

    def __len__(self) -> int:
        return len(self.case)

    def __getitem__(self, chosen: Labels) -> "Examples":
        return Examples(*(column[chosen] for column in vars(self).values()))

    def frames(
        self, cases: Sequence[CaseVideo], size: tuple[int, int], progress: Progress, *, at_end: bool = False
    ) -> NDArray[np.uint8]:
        """The picture at the start of each step, or at its end."""
        seconds = self.second + self.size * at_end
        frames = np.empty((len(self), *size, 3), np.uint8)
        order = np.lexsort((seconds, self.case))
        for first in range(0, len(self), SECONDS_PER_READ):
            progress(first / len(self), "Reading frames")
            batch = order[first : first + SECONDS_PER_READ]
            for case in np.unique(self.case[batch]):
                own = batch[self.case[batch] == case]
                frames[own] = cases[case].frames(seconds[own].tolist(), size)
        return frames


def all_examples(cases: Sequence[CaseVideo], sizes: Sequence[int]) -> Examples:
    """Every step that starts and ends on a usable second."""
    rows = [
        np.stack(
            np.broadcast_arrays(number, seconds, size, *case.recording.labels[np.stack([seconds, seconds + size])])
        )
        for number, case in enumerate(cases)
        for size in sizes
        if len(seconds := np.flatnonzero(case.usable[:-size] & case.usable[size:]))
    ]
    if not rows:
        raise InferenceError("There are no labelled frames from inside the body to learn from.")
    return Examples(*np.hstack(rows))


def rebalanced(examples: Examples, count: int, random: np.random.Generator) -> Examples:
    """As many changes as stays for each step size. A change is drawn at every shift in time that still spans it."""
    group = 2 * examples.size + (examples.before != examples.after)
    chance = 1 / np.bincount(group)[group]
    return examples[random.choice(len(examples), count, p=chance / chance.sum())]


def true_log_odds(examples: Examples, size: int) -> float:
    """What to add to the logit of a change that was learned from `rebalanced` examples."""
    changed = (examples.before != examples.after)[examples.size == size]
    return float(np.log((changed.sum() + 0.5) / ((~changed).sum() + 0.5)))
