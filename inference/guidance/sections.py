"""A long case is guided in sections, so that an answer costs the decoding of one, however many there are.

Each is guided as if it were a case. The tour shows both of its ends, so a seam leaves no false change of phase.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import pairwise, starmap
from operator import itemgetter

import numpy as np

from inference.guidance.basis import Basis, Known
from inference.guidance.belief import Belief
from inference.guidance.finish import Place, doubtful_places, next_screen
from inference.guidance.grid import Page, next_page
from inference.guidance.tour import Strip, next_strip
from inference.recording import Floats, Labels

LONGEST = 5400  # samples


@dataclass(frozen=True, eq=False)
class Outlook:
    """What is kept of a section's belief. It counts samples from the section's start."""

    doubt: Floats
    places: list[Place]
    best: Strip | Page | None
    strips: list[Strip | None]  # for each level
    page: Page | None


class Section:
    """It remembers what it has worked out. Its methods take what is known and shown of the whole case."""

    def __init__(self, samples: slice, basis: Basis | Callable[[Known], Basis]) -> None:
        """With no model, the basis depends on what is known."""
        self.samples, self.basis = samples, basis
        self._outlooks = lru_cache(maxsize=8)(self._work_out)

    def belief(self, known: Known) -> Belief:
        return _belief(self.basis, self._key(known.labels), self._key(known.depth))

    def outlook(self, known: Known, shown: Labels) -> Outlook:
        return self._outlooks(self._key(known.labels), self._key(known.depth), self._key(shown))

    def _key(self, values: Labels) -> bytes:
        return values[self.samples].astype(np.int16).tobytes()

    def _work_out(self, labels: bytes, depth: bytes, shown: bytes) -> Outlook:
        belief = replace(_belief(self.basis, labels, depth), labels=_values(shown))
        doubt = belief.doubt[-1].astype(np.float32)
        strips = [next_strip(belief, level) for level in range(belief.basis.last_level + 1)]
        return Outlook(doubt, doubtful_places(doubt), next_screen(belief), strips, next_page(belief))


def with_model(basis: Basis) -> list[Section]:
    return [Section(samples, basis.within(samples)) for samples in _cuts(len(basis.evidence))]


def without_model(length: int, given: int, looks: Floats | None) -> list[Section]:
    return [
        Section(samples, partial(Basis.without_model, given=given, looks=None if looks is None else looks[samples]))
        for samples in _cuts(length)
    ]


def chosen_screen(
    sections: Sequence[Section], outlooks: Sequence[Outlook], kind: str | None, level: int
) -> tuple[Section, Strip | Page] | None:
    """Of the first section that has a worthwhile one of this kind, or else of the most doubtful."""
    offers = []
    for section, outlook in zip(sections, outlooks, strict=True):
        kinds = {None: outlook.best, "tour": outlook.strips[: level + 1][-1], "grid": outlook.page}
        if screen := kinds[kind]:
            offers.append((np.inf if screen.worthwhile else float(outlook.doubt.sum()), section, screen))
    return max(offers, key=itemgetter(0))[1:] if offers else None


def _cuts(length: int) -> list[slice]:
    return list(starmap(slice, pairwise(np.linspace(0, length, -(-length // LONGEST) + 1).astype(int).tolist())))


# A belief is large, so only those that people are working on are kept.
@lru_cache(maxsize=8)
def _belief(basis: Basis | Callable[[Known], Basis], labels: bytes, depth: bytes) -> Belief:
    known = Known(_values(labels), _values(depth))
    return Belief.of(basis(known) if callable(basis) else basis, known)


def _values(key: bytes) -> Labels:
    return np.frombuffer(key, np.int16).astype(int)
