"""Drawing a label into a patient's frame."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from heapq import nlargest
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from inference.forecast.case_video import CaseVideo
from inference.forecast.generation.collage.finder import Finder, encode
from inference.forecast.generation.collage.inpainting import inpainted
from inference.forecast.generation.collage.instruments import Instrument, Sight
from inference.forecast.generation.collage.masks import SIZE, Mask, depth_in, grown, points_of, resized
from inference.forecast.generation.collage.precedents import Precedent
from inference.forecast.generation.protocol import EARLIER_SECONDS, Picture, Source
from inference.forecast.loop import Image
from inference.forecast.saved import Saved
from inference.forecast.schedule import Schedule
from inference.forecast.tree import Tree
from inference.recording import Floats, Labels

KIND = "a collage generator"
PLAINLY, PLAIN_AREA = 0.5, 0.025  # the evidence and the size of an instrument that already shows the name
LABEL_ODDS = 2  # that an instrument is the one which the present label names
HALO = 10  # of blur and reflected light around an instrument


def names_of(tree: Tree) -> Labels:
    """A number for each path's last name. A clipper looks the same in every phase."""
    return np.unique([path[-1] for path in tree.paths], return_inverse=True)[1]


@dataclass(frozen=True, eq=False)
class CollageGenerator:
    tree: Tree
    encoder: str
    finder: Finder
    precedents: Sequence[Precedent]
    is_bare: NDArray[np.bool_]  # for each name: whether its frames mostly show no instrument

    size = SIZE

    def scene(self, case: CaseVideo, second: int, state: int | None) -> "CollageScene":
        return CollageScene(self, case, second, state)

    def look_at(self, images: Sequence[Image]) -> list[Sight]:
        """Eagerly, since it is better to paint out some glare than to leave half an instrument."""
        patches = self.finder.patches(encode(self.encoder, images))
        return [
            Sight(image, own, self.finder.instrument_chances(own, image))
            for image, own in zip(images, patches, strict=True)
        ]

    def save(self, folder: Path, provenance: dict[str, Any]) -> None:
        arrays: dict[str, Any] = vars(self.finder) | {"is_bare": self.is_bare}
        for number, precedent in enumerate(self.precedents):
            arrays |= {f"{number}.{field.name}": getattr(precedent, field.name) for field in fields(Precedent)}
        details = provenance | {"encoder": self.encoder, "precedents": len(self.precedents)}
        Saved(KIND, self.tree, Schedule(), details, arrays).write(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = Saved.read(folder, KIND)
        arrays: dict[str, Any] = {name: array if array.ndim else array.item() for name, array in saved.weights.items()}
        finder = Finder(*(arrays[field.name] for field in fields(Finder)))
        precedents = [
            Precedent(*(arrays[f"{number}.{field.name}"] for field in fields(Precedent)))
            for number in range(saved.details["precedents"])
        ]
        return cls(saved.tree, saved.details["encoder"], finder, precedents, arrays["is_bare"])


class CollageScene:
    """Every picture is made from the real frame, so that the loop does not pile one seam upon another."""

    def __init__(self, generator: CollageGenerator, case: CaseVideo, second: int, state: int | None) -> None:
        self._generator, self._case, self._second = generator, case, second
        self._names = names_of(generator.tree)
        self._is_present = np.arange(len(generator.is_bare)) == (-1 if state is None else self._names[state])
        self.frame: Image = case.frames([second], SIZE)[0]
        self._drawn: dict[int, Picture | None] = {} if state is None else {self._names[state]: Picture(self.frame)}

    def draw(self, image: Image, seconds: int, state: int) -> Picture | None:
        name = self._names[state]
        if name not in self._drawn:
            self._drawn[name] = self._compose(state)
        return self._drawn[name]

    @cached_property
    def _sight(self) -> Sight:
        return self._generator.look_at([self.frame])[0]

    @cached_property
    def _evidence(self) -> dict[Instrument, Floats]:
        """For each instrument. Where the label says that there is none, what looks like one is glare or a trocar."""
        if self._generator.is_bare[self._is_present].any():
            return {}
        return {each: self._sight.evidence(each, self._generator.finder) for each in self._sight.instruments}

    @cached_property
    def _donors(self) -> list[tuple[Image, Mask]]:
        usable = np.flatnonzero(self._case.usable[: self._second])
        seconds = [each for ago in EARLIER_SECONDS if (each := self._second - ago) in usable]
        earlier = self._generator.look_at(list(self._case.frames(seconds, SIZE))) if seconds else []
        return [(sight.image, _tissue(sight)) for sight in [self._sight, *earlier]]

    def _compose(self, state: int) -> Picture | None:
        name, sight = self._names[state], self._sight
        if self._generator.is_bare[name]:
            return Picture(self._without(sight.instruments))
        if not (precedent := self._best_precedent(state)):
            return None
        evidence, outgoing = self._evidence, self._outgoing(name)
        staying = [each for each in evidence if each not in outgoing]
        if any(evidence[each][name] > PLAINLY and each.mask.mean() > PLAIN_AREA for each in staying):
            return Picture(self._without(outgoing))
        tip = self._site(precedent, outgoing)
        # A port holds one instrument at a time.
        shaft = precedent.instrument.continued(precedent.instrument.mask, tip - precedent.instrument.tip) > 0.5
        outgoing += [each for each in staying if shaft[each.mask].mean() > 0.25]
        image = precedent.pasted(self._without(outgoing), sight.view, sight, tip)
        return Picture(image, Source(precedent.case, precedent.second))

    def _outgoing(self, incoming: int) -> list[Instrument]:
        """What the present label names. Any other instrument, such as the one that holds the tissue, stays."""
        evidence, expected = self._evidence, np.where(self._is_present, LABEL_ODDS, 1)
        named = [each for each in evidence if self._is_present[(expected * evidence[each]).argmax()]]
        return named or nlargest(1, evidence, key=lambda each: each.mask.mean() * (1 - evidence[each][incoming]))

    def _best_precedent(self, state: int) -> Precedent | None:
        """Never this operation's own, under any name, which might be its future."""
        scene, own = self._sight.tissue(), {self._case.id, *self._case.twins}
        return max(
            (
                each
                for each in self._generator.precedents
                if self._names[each.state] == self._names[state] and each.case not in own
            ),
            key=lambda each: each.quality * (1 + 0.3 * (each.scene @ scene) + 0.1 * (each.state == state)),
            default=None,
        )

    def _site(self, precedent: Precedent, outgoing: Sequence[Instrument]) -> Floats:
        """Where the tip goes: on tissue like that which it touched, and near where the surgeon is working."""
        sight, grid = self._sight, self._sight.chances.shape
        likeness = sight.patches @ precedent.site / np.linalg.norm(sight.patches, axis=-1)
        fit = likeness + sight.nearness(precedent.instrument.tip, 90)
        if outgoing:
            fit += sight.nearness(max(outgoing, key=lambda each: each.mask.sum()).tip, 70)
        fit -= resized(depth_in(sight.view) < 60, grid)
        return np.asarray(points_of(grid).reshape(-1, 2)[fit.argmax()])

    def _without(self, instruments: Sequence[Instrument]) -> Image:
        image, sight = self.frame, self._sight
        for each in instruments:
            hole = grown(each.extent, HALO) & sight.view
            image = inpainted(image, hole, _tissue(sight) & ~hole, self._donors)
        return image


def _tissue(sight: Sight) -> Mask:
    found = [each.extent for each in sight.instruments]
    return (depth_in(sight.view) > 3) & ~grown(np.any([np.zeros(SIZE, bool), *found], axis=0), HALO)
