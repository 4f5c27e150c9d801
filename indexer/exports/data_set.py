"""What the data-set formats have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, ClassVar, Protocol

from annotations import exports
from annotations.models import Case, Project
from annotations.segments import Span
from indexer.media.shots import Cue
from indexer.privacy.visibility import Visibility
from inference.features.spec import FeatureSpec
from inference.progress import Progress
from inference.recording import Floats

ALL_HIDDEN = (
    "All of this video is out of body, or has been checked by neither the detector nor a person, so none may leave. "
    "Where the detector is off, play a case in the editor and approve it."
)


class Cut(Protocol):
    """`indexer.privacy.outgoing.cut`."""

    def __call__(
        self,
        pieces: Sequence[tuple[Visibility, Span]],
        target: Path,
        progress: Progress,
        *,
        chapters: Sequence[Cue] = (),
        true_size: bool = False,
    ) -> None: ...


@dataclass(frozen=True)
class Tools:
    """Formats are handed these, because the web process lists the formats and has no torch."""

    cut: Cut
    features: Callable[[Case, FeatureSpec, Progress], Floats]


def anonymous_name(case: Case) -> str:
    return f"case-{case.pk:04}"


@dataclass
class DataSet(ABC):
    """A file made from the named cases or, with no names, from all those that can be used."""

    project: Project
    case_names: list[str]
    timeline: str = "current"
    frame_rate: float | None = None
    approved_only: bool = False

    suffix: ClassVar[str] = "zip"
    holds_one_case: ClassVar[bool] = False
    queue: ClassVar[str] = "cpu"

    # For its form on the Exports page.
    title: ClassVar[str]
    description: ClassVar[str]
    button: ClassVar[str]
    takes_frame_rate: ClassVar[bool] = False
    do_not_call_in_templates = True  # which are given the class, and would make an instance of it

    @abstractmethod
    def write(self, target: IO[bytes], tools: Tools, progress: Progress) -> None: ...

    def chosen_cases(self) -> list[Case]:
        return exports.chosen_cases(self.project, self.case_names, approved_only=self.approved_only)

    def anonymous_cases(self) -> list[Case]:
        """Each once, and by number, since the order of their names would help to guess them."""
        return sorted(set(self.chosen_cases()), key=lambda case: case.pk)

    @property
    @abstractmethod
    def summary(self) -> str:
        """What it holds, for the person who asked for it."""

    @property
    def shown_cases(self) -> list[Case]:
        """For a set with video in it. They are screened before it is written."""
        return []

    @property
    def fingerprint(self) -> str | None:
        """For a set with video in it. Its file may be downloaded only while this is what it was when that was made."""
        return None

    @property
    def disclosure(self) -> str:
        """For a set with video in it: the cases that it shows, which are logged when it is downloaded."""
        return ""
