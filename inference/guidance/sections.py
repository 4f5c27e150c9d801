"""A long case is guided in sections, so that an answer costs the decoding of one, however many there are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import pairwise
from operator import itemgetter

import numpy as np

from inference.guidance.basis import Basis, Known
from inference.guidance.belief import Belief
from inference.guidance.finish import Place, doubtful_places, next_screen
from inference.guidance.grid import Page, next_page
from inference.guidance.tour import Strip, next_strip
from inference.recording import Floats, Labels

LONGEST = 5400  # samples
OVERLAP = 300  # samples of each neighbour that are decoded too, so that a change near a seam is seen from both sides


@dataclass(frozen=True, eq=False)
class Outlook:
    """What is kept of a section's belief. A screen counts its samples from the start of the section's `reach`."""

    doubt: Floats  # of the section's own samples
    places: list[Place]  # in the case's samples
    best: Strip | Page | None
    strips: list[Strip | None]  # for each level
    page: Page | None


class Section:
    """It remembers what it has worked out. Its methods take what is known and shown of the whole case."""

    def __init__(self, own: slice, reach: slice, basis_given: Callable[[Known], Basis]) -> None:
        self.own, self.reach, self._basis_given = own, reach, basis_given
        self.inner = slice(own.start - reach.start, own.stop - reach.start)  # `own`, within `reach`
        self._outlooks = lru_cache(maxsize=8)(self._work_out)

    def basis(self, known: Known) -> Basis:
        return self._basis_given(Known(known.labels[self.reach], known.depth[self.reach]))

    def belief(self, known: Known) -> Belief:
        return _belief(self._basis_given, self._key(known.labels), self._key(known.depth))

    def outlook(self, known: Known, shown: Labels) -> Outlook:
        return self._outlooks(self._key(known.labels), self._key(known.depth), self._key(shown))

    def _key(self, values: Labels) -> bytes:
        return values[self.reach].astype(np.int16).tobytes()

    def _work_out(self, labels: bytes, depth: bytes, shown: bytes) -> Outlook:
        belief = replace(_belief(self._basis_given, labels, depth), labels=_values(shown))
        doubt = belief.doubt[-1, self.inner].astype(np.float32)
        places = [Place(self.own.start + each.start, self.own.start + each.end) for each in doubtful_places(doubt)]
        strips = [next_strip(belief, level) for level in range(belief.basis.last_level + 1)]
        return Outlook(doubt, places, next_screen(belief), strips, next_page(belief))


def with_model(basis: Basis) -> list[Section]:
    cuts = _cuts(len(basis.evidence))
    return [Section(own, reach, partial(_whatever_is_known, basis.within(reach))) for own, reach in cuts]


def without_model(samples: int, given: int, looks: Floats | None) -> list[Section]:
    return [
        Section(own, reach, partial(Basis.without_model, given=given, looks=None if looks is None else looks[reach]))
        for own, reach in _cuts(samples)
    ]


def chosen_screen(
    sections: Sequence[Section], outlooks: Sequence[Outlook], kind: str | None, level: int
) -> tuple[Section, Strip | Page] | None:
    """Of the first section that has a worthwhile one of this kind, or else of the most doubtful."""
    offers = []
    for section, outlook in zip(sections, outlooks, strict=True):
        kinds = {None: outlook.best, "tour": outlook.strips[: level + 1][-1], "grid": outlook.page}
        if screen := kinds[kind]:
            offers.append((np.inf if screen.worthwhile else outlook.doubt.sum(), section, screen))
    return max(offers, key=itemgetter(0))[1:] if offers else None


def _cuts(samples: int) -> list[tuple[slice, slice]]:
    edges = np.linspace(0, samples, -(-samples // LONGEST) + 1).astype(int).tolist()
    return [
        (slice(start, stop), slice(max(start - OVERLAP, 0), min(stop + OVERLAP, samples)))
        for start, stop in pairwise(edges)
    ]


def _whatever_is_known(basis: Basis, known: Known) -> Basis:
    return basis


# A belief is large, so only those that people are working on are kept.
@lru_cache(maxsize=8)
def _belief(basis_given: Callable[[Known], Basis], labels: bytes, depth: bytes) -> Belief:
    known = Known(_values(labels), _values(depth))
    return Belief.of(basis_given(known), known)


def _values(key: bytes) -> Labels:
    return np.frombuffer(key, np.int16).astype(int)
