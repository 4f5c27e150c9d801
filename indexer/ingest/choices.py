"""What a user may say about an import. Commands, the API and the dry run's page all fill in the same thing."""

import re
from typing import Annotated, Any, Self

import msgspec

from annotations.errors import Refusal
from annotations.formats.label_studio import file_names
from annotations.formats.label_studio.config import check_rate, control_key
from annotations.formats.label_studio.resolving import Fixes
from annotations.formats.listings import Role, Unit

Text = Annotated[str, msgspec.Meta(max_length=1000)]


class Choices(Fixes, frozen=True, kw_only=True):
    # Which case a file belongs to. At most one of these three is set.
    case: Text = ""
    case_per_task: bool = False
    case_pattern: Text = ""

    frame_rate: float | None = None
    levels: list[Text] = []  # the controls to read, coarsest first
    events: list[Text] = []  # the controls, columns, tiers or single labels to read as events
    columns: dict[Text, Role] = {}  # a table's heading, and what its column holds
    time_unit: Unit | None = None  # of a table's numbers, where their heading names none
    time_zero: Text | None = None  # a table's time at the first frame
    left_out: list[str] = []  # ids of files
    cases: dict[str, Text] = {}  # a part's id, and the case to move it to
    matches: dict[str, Text] = {}  # a task's name or part's id, and its video's name, or "" for none
    order: dict[str, list[str]] = {}  # a case's name, and those of its parts in playing order
    replace: Text = ""  # the part of `case` whose video the one given video is to be

    def __post_init__(self) -> None:
        if sum(map(bool, (self.case, self.case_per_task, self.case_pattern))) > 1:
            raise Refusal("Give a case name, a case pattern or one case for each task, but not several of them.")
        check_rate(self.frame_rate)
        if both := set(map(control_key, self.levels)) & set(map(control_key, self.events)):
            raise Refusal(f"“{min(both)}” cannot be both a level and events.")
        try:
            re.compile(self.case_pattern)
        except re.error as error:
            raise Refusal(f"The case pattern is not a regular expression: {error}.") from error

    @classmethod
    def load(cls, data: Any) -> Self:
        try:
            return msgspec.convert(data, cls, strict=False)
        except msgspec.ValidationError as error:
            raise Refusal(f"The choices cannot be read: {error}") from error

    @property
    def names_cases(self) -> bool:
        return bool(self.case or self.case_per_task or self.case_pattern)

    @property
    def reading(self) -> dict[str, Any]:
        """What was said of how to read the exports."""
        names = ("frame_rate", "levels", "events", "columns", "time_unit", "time_zero")
        return {name: said for name in names if (said := getattr(self, name))}

    def case_of(self, name: str, path: str) -> str:
        """The case of a video or a task, or "" if the user has not said."""
        if self.case_per_task:
            return file_names.stem(name)
        if self.case_pattern:
            match = re.search(self.case_pattern, name) or re.search(self.case_pattern, path)
            if not (match and (case := match[1 if match.re.groups else 0])):
                raise Refusal(f"The case pattern does not match {name}.")
            return case
        return self.case


def without_options(question: str) -> str:
    """A question names in brackets the command's options that answer it, which mean nothing in the browser."""
    return re.sub(r" \(--[a-z][^()]*\)", "", question)
