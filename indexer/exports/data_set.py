"""What the data-set formats have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import IO, ClassVar

from annotations.models import Project
from inference.progress import Progress


@dataclass
class DataSet(ABC):
    """A zip file made from the named cases or, with no names, from all those that can be used."""

    project: Project
    case_names: list[str]
    timeline: str = "current"
    frame_rate: float | None = None

    # For its form on the Exports page.
    title: ClassVar[str]
    description: ClassVar[str]
    button: ClassVar[str]
    takes_frame_rate: ClassVar[bool] = False
    do_not_call_in_templates = True  # which are given the class, and would make an instance of it

    @abstractmethod
    def write(self, target: IO[bytes], progress: Progress) -> None: ...

    @property
    @abstractmethod
    def summary(self) -> str:
        """What it holds, for the person who asked for it."""

    @property
    def fingerprint(self) -> str | None:
        """For a set with video in it. A zip may be downloaded only while this is what it was when the zip was made."""
        return None

    @property
    def disclosure(self) -> str:
        """For a set with video in it: the cases that it shows, which are logged when it is downloaded."""
        return ""
