"""Rectangles that are blacked out for a while."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from numpy.typing import NDArray


@dataclass(frozen=True)
class Box:
    """In fractions of the upright picture."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def area(self) -> float:
        return max(self.right - self.left, 0) * max(self.bottom - self.top, 0)

    def __and__(self, other: Self) -> "Box":
        """What they share, which may have no area."""
        start = max(self.left, other.left), max(self.top, other.top)
        return Box(*start, min(self.right, other.right), min(self.bottom, other.bottom))

    def __or__(self, other: Self) -> "Box":
        """The smallest box around both."""
        start = min(self.left, other.left), min(self.top, other.top)
        return Box(*start, max(self.right, other.right), max(self.bottom, other.bottom))

    def grown(self, across: float, down: float) -> "Box":
        return Box(self.left - across, self.top - down, self.right + across, self.bottom + down) & WHOLE_PICTURE

    def pixels(self, image: NDArray[Any]) -> tuple[slice, slice]:
        """The rows and columns that it touches."""
        height, width = image.shape[:2]
        return _touched(self.top, self.bottom, height), _touched(self.left, self.right, width)

    @classmethod
    def around(cls, rows: slice, columns: slice, image: NDArray[Any]) -> Self:
        height, width = image.shape[:2]
        return cls(columns.start / width, rows.start / height, columns.stop / width, rows.stop / height)


WHOLE_PICTURE = Box(0, 0, 1, 1)


@dataclass(frozen=True)
class Cover:
    box: Box
    start_us: int
    end_us: int

    def overlaps(self, start_us: int, end_us: int) -> bool:
        return self.start_us < end_us and start_us < self.end_us


def boxes_during(covers: Iterable[Cover], start_us: int, end_us: int) -> list[Box]:
    return [cover.box for cover in covers if cover.overlaps(start_us, end_us)]


def without(covers: Iterable[Cover], exempt: Sequence[Cover]) -> list[Cover]:
    """What is left of covers once exactly these places are taken out at these times."""
    left = list(covers)
    for hole in exempt:
        left = [piece for cover in left for piece in _around(cover, hole)]
    return left


def paint(image: NDArray[Any], boxes: Iterable[Box], black: int = 0) -> None:
    for box in boxes:
        image[box.pixels(image)] = black


def _around(cover: Cover, hole: Cover) -> Iterator[Cover]:
    box, shared = cover.box, cover.box & hole.box
    if not (shared.area and cover.overlaps(hole.start_us, hole.end_us)):
        yield cover
        return
    start_us, end_us = max(cover.start_us, hole.start_us), min(cover.end_us, hole.end_us)
    pieces = [
        Cover(box, cover.start_us, start_us),
        Cover(box, end_us, cover.end_us),
        Cover(Box(box.left, box.top, box.right, shared.top), start_us, end_us),
        Cover(Box(box.left, shared.bottom, box.right, box.bottom), start_us, end_us),
        Cover(Box(box.left, shared.top, shared.left, shared.bottom), start_us, end_us),
        Cover(Box(shared.right, shared.top, box.right, shared.bottom), start_us, end_us),
    ]
    yield from (piece for piece in pieces if piece.box.area and piece.start_us < piece.end_us)


def _touched(start: float, end: float, length: int) -> slice:
    return slice(max(math.floor(start * length), 0), min(math.ceil(end * length), length))
