"""What a recorder's name for a file says: whose it is, when it began, and which piece of the recording it is."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from annotations.formats.label_studio.file_names import stem
from indexer.ingest.planning import tidy

_TIME = (
    r"(?:[-_ t]|[-_ ]at[-_ ]|[-_ ]{2,3})?(?P<hour>\d\d|\d(?=\D))[-_.:h]?(?P<minute>\d\d)[-_.:m]?(?P<second>\d\d)s?"
    r"(?:\.?\d{3})?(?!\d)(?:[-_\s]?(?P<half>am|pm)(?![a-z]))?"
)
_YEAR_FIRST = re.compile(rf"(?<!\d)(?P<year>20\d\d)[-_.]?(?P<month>[01]\d)[-_.]?(?P<day>[0-3]\d){_TIME}")
# Day and month could be either way round, so such a date stays in the label, and only its time is read.
_YEAR_LAST = re.compile(rf"(?<!\d)(?P<date>\d\d?[-_.]?\d\d?[-_.]?20\d\d){_TIME}")
_COUNTER = re.compile(r"(?<!\d)(\d{1,5})\W*$")  # a longer number is a patient's
_PART = re.compile(r"(?<![a-z])part[\W_]*(?P<number>\d{1,3})([\W_]*of[\W_]*\d+)?(?!\d)")  # "pt" is a patient
_ROOM_LAST = re.compile(r"(?<![a-z])(or|ot|room|theatre|theater)[\W_]*\d\d?\W*$")
# In a label: a numbered case, a date with hours and minutes, or a long number that cannot be a date.
_OPERATION = re.compile(
    r"\b(case|operation|patient|pt|study) ?\d|20\d{6} \d{4}\b|(?<!\d)(?!(20\d{6}|\d{3,4}20\d\d)(?!\d))\d{7}"
)
_DATE_LAST = re.compile(r"(20\d\d[-_.]\d\d[-_.]\d\d|\d\d?[-_.]\d\d?[-_.]20\d\d)$")


@dataclass(frozen=True)
class Name:
    label: str  # what the files of one operation have in common
    stamp: datetime | None = None  # on the recorder's clock, so only for comparing with others
    counter: int | None = None
    says_part: bool = False  # as in part2, which cannot be the second operation

    @property
    def tells_operation(self) -> bool:
        """Unlike VID001, OR1_002 and `Lap chole 3`, where the number may count operations as well as parts."""
        return self.says_part or bool(_OPERATION.search(self.label))


def read(file_name: str) -> Name:
    text, stamp, counter = stem(tidy(file_name)).casefold(), None, None
    for pattern in (_YEAR_FIRST, _YEAR_LAST):
        if (found := pattern.search(text)) and (stamp := _moment(found.groupdict())):
            text = f"{text[: found.start()]} {found.groupdict().get('date', '')}x {text[found.end() :]}"
            break
    if part := _PART.search(text):
        text, counter = f"{text[: part.start()]} {text[part.end() :]}", int(part["number"])
    elif (last := _COUNTER.search(text)) and not _DATE_LAST.search(text) and not (stamp and _ROOM_LAST.search(text)):
        text, counter = text[: last.start()], int(last[1])
    return Name(" ".join(re.findall(r"[^\W_]+", text)), stamp, counter, bool(part))


def _moment(found: dict[str, str | None]) -> datetime | None:
    year, month, day, hour, minute, second = (
        int(found.get(field) or 1) for field in ("year", "month", "day", "hour", "minute", "second")
    )
    with suppress(ValueError):
        moment = datetime(max(year, 2000), month, day, hour % 12 if found["half"] else hour, minute, second, tzinfo=UTC)
        return moment + timedelta(hours=12 * (found["half"] == "pm"))
    return None
