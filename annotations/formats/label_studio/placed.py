"""Annotations that have found their parts."""

from collections.abc import Iterator
from dataclasses import dataclass

from annotations.formats.label_studio import clocks
from annotations.formats.label_studio.reading import Annotation, Original, Task
from annotations.models import Part
from annotations.segments import Span


@dataclass(frozen=True)
class Placed:
    """A task's times count through one part. A table's may run on through several."""

    original: Original
    annotations: list[Annotation]
    starts: dict[Part, int]  # when each part's first frame comes on the file's clock, in playing order
    withdrawn: bool = False

    @property
    def name(self) -> str:
        return next(iter(self.starts)).name if len(self.starts) == 1 else self.original.name

    @property
    def lead_us(self) -> int:
        return next(iter(self.starts.values()))

    @property
    def end_us(self) -> int:
        return self.starts[self._last] + self._last.duration_us

    def cut(self, start_us: int, end_us: int) -> list[Span]:
        """In part time. What runs past the last part stays with it, for a longer video to show."""
        pieces = (
            Span(
                part.pk,
                max(0, start_us - at),
                end_us - at if part is self._last else min(end_us - at, part.duration_us),
            )
            for part, at in self.starts.items()
        )
        return [piece for piece in pieces if piece.duration_us > 0]

    def point(self, time_us: int) -> Span:
        """One at the very end is on the last frame."""
        time_us = max(self.lead_us, time_us - (time_us == self.end_us))
        piece = self.cut(time_us, time_us + 1)[0]
        return Span(piece.part, piece.start_us, piece.start_us)

    @property
    def _last(self) -> Part:
        return next(reversed(self.starts))


def place_tasks(tasks: dict[Part, list[Task]]) -> Iterator[Placed]:
    for part, own in tasks.items():
        starts = {part: clocks.lead_us(part, own[0].path)}
        yield from (Placed(task.original, task.annotations, starts, task.withdrawn) for task in own)
