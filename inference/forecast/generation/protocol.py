"""What every generator offers: image[k+1] = VG(state[k+1], image[k])."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from inference.forecast.case_video import CaseVideo
from inference.forecast.loop import Image

# Besides a moment's own frame, a generator may read those from this long before it.
EARLIER_SECONDS = (4, 8, 16, 28, 44, 60)


@dataclass(frozen=True)
class Source:
    """A second of a case."""

    case: int
    second: int


@dataclass(frozen=True, eq=False)
class Picture:
    image: Image
    precedent: Source | None = None  # the frame of another case that part of it was taken from


class Scene(Protocol):
    """A generator at work on one moment of a case."""

    frame: Image  # the real one

    def draw(self, image: Image, seconds: int, state: int) -> Picture | None:
        """What follows `image` after so many seconds, or None if it has no idea what the state looks like."""


class Generator(Protocol):
    @property
    def size(self) -> tuple[int, int]:
        """Of its pictures: height and width."""

    def scene(self, case: CaseVideo, second: int, state: int | None) -> Scene:
        """Reads no frame after that second. `state` is its label, unless that is newer than the generator."""

    def save(self, folder: Path, provenance: dict[str, Any]) -> None: ...
