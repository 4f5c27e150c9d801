"""What the readers of tables and ELAN files share: the user's answers, and labels that await their video."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct

from annotations.errors import Refusal
from annotations.formats.label_studio.reading import Annotation, Original

Unit = Literal["seconds", "milliseconds", "minutes", "frames"]
Role = Literal["start", "end", "duration", "label", "event", "flag", "track", "case", "video", "ignore"]


class NotLabels(Refusal):
    """Some other document, as opposed to labels that cannot be read."""


class Unclear(Refusal):
    """Labels, but the user has to say which of its columns or tiers to read."""


class Answers(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The user's word on how to read a file."""

    frame_rate: float | None = None
    levels: list[str] = []
    events: list[str] = []
    columns: dict[str, Role] = {}
    time_unit: Unit | None = None
    time_zero: str = ""
    # What was said of another file with the same headings. It settles only what this one leaves open.
    usual_frame_rate: float | None = None
    usual_time_unit: Unit | None = None


@dataclass(frozen=True)
class Recording:
    """The video that a listing's times count through, as far as it is known."""

    length_us: int = 0
    frame_rate: float | None = None


@dataclass(frozen=True)
class Listing:
    """One file's labels for one case, or for some of its parts. What their times mean can depend on the video."""

    original: Original
    annotation: Callable[[Recording], Annotation]
    case: str = ""
    videos: Sequence[str] = ()  # those that the file names, in playing order; its times count from the first
    length_us: int = 0  # of what was labelled, if the file says
    offset_us: int | None = None  # where its video starts in the case, if the file says
    is_observation: bool = False  # `case` is only the name of a sitting, so its videos say more
    read_as: dict[str, object] = field(default_factory=dict)  # the answers to remember
