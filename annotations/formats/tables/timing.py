"""What a table's times mean in a recording: their unit, their frame rate and their zero."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from operator import add

from annotations.errors import Refusal
from annotations.formats.label_studio.config import parse_rate
from annotations.formats.listings import Recording, Unit
from annotations.formats.tables import cells
from annotations.formats.tables.cells import Clock, Time, Timecode
from annotations.formats.tables.table import Column, Row, Table
from annotations.segments import SECOND, clock

DAY = 24 * 3600
USUAL_RATES = (1, 24, 25, 30, 50, 60)
# Without a video to compare with, whole numbers above this are as likely to be frames or milliseconds as seconds.
LONGEST_IN_SECONDS = 4 * 3600
_SIZES = {"seconds": 1, "milliseconds": 1e-3, "minutes": 60}


class Timing:
    """`starts` and `ends` have a number of seconds for each row. An end is None where the row has none."""

    def __init__(self, table: Table, rows: list[Row], recording: Recording, notes: list[str]) -> None:
        self._table, self._rows, self._notes = table, rows, notes
        self._answers, self._length, self._own_rate = table.answers, recording.length_us / SECOND, recording.frame_rate
        is_per_part = bool(table.first("video") and table.first("part_start") and table.first("part_end"))
        start = table.of("part_start" if is_per_part else "start")[0]
        end = table.first("part_end") if is_per_part else table.first("end", "duration")
        starts, ends = self.read(start), self.read(end) if end else [None] * len(rows)
        if None in starts:
            raise Refusal(f"row {rows[starts.index(None)].line} has no time under “{start.heading}”.")
        self._times = [each for each in (*starts, *ends) if each is not None]
        shares_unit = end and (end.unit in (None, start.unit) or (end.role == "end" and not start.unit))
        self._last = _last_number(starts, ends, end if shares_unit else None)
        unit = "seconds" if is_per_part else start.unit or (end.unit if end and end.role == "end" else None)
        self._unit: Unit = unit or self._find_unit()
        end_unit = (end.unit if end else None) or self._unit
        needs_rate = "frames" in (self._unit, end_unit) or any(isinstance(each, Timecode) for each in self._times)
        self._rate = self._find_rate(has_ends=end is not None) if needs_rate else 1.0
        self._clock_size = self._find_clock_size()

        self.starts = [self._seconds(each, self._unit) for each in starts if each is not None]
        self.ends = [None if each is None else self._seconds(each, end_unit) for each in ends]
        if end and end.role == "duration":
            self.ends = [None if it is None else at + it for at, it in zip(self.starts, self.ends, strict=True)]
        elif end_unit == "frames" and _includes_last_frames(starts, ends):
            pairs = zip(self.starts, self.ends, strict=True)
            self.ends = [it if it in (None, at) else it + 1 / self._rate for at, it in pairs]
        if zero := self._find_zero():
            self.starts = [_since(zero, each) for each in self.starts]
            self.ends = [None if each is None else _since(zero, each) for each in self.ends]

    def read(self, column: Column) -> list[Time | None]:
        times = []
        for line, row in self._rows:
            times.append(cells.time(cell := row[column.index], self._table.decimal_mark))
            if times[-1] is None and not cells.is_blank(cell):
                raise Refusal(f"row {line} has “{cell[:40]}” under “{column.heading}”, which is not a time.")
        return times

    def _seconds(self, time: Time, unit: Unit) -> float:
        if isinstance(time, Timecode):
            return time.at(self._rate)
        if isinstance(time, Clock):
            return time.seconds * self._clock_size
        return time / self._rate if unit == "frames" else time * _SIZES[unit]

    def _find_unit(self) -> Unit:
        """Of bare numbers under a heading that names none."""
        if not self._last or self._answers.time_unit:
            return self._answers.time_unit or "seconds"
        if self._last < 1 and self._reaches_end(self._last * DAY, 0.5):
            raise Refusal("its times look like fractions of a day. Format those cells as times, and save it again.")
        unit = self._likely_unit()
        if not unit:
            beside = f", and the video lasts {clock(round(self._length * SECOND))}" if self._length else ""
            raise Refusal(
                f"its times reach {self._last:,.0f}{beside}. Say whether they are seconds, milliseconds or frames "
                "(--time-unit)."
            )
        self._notes.append(f"its times were read as {unit}.")
        return unit

    def _likely_unit(self) -> Unit | None:
        last, length, usual = self._last, self._length, self._answers.usual_time_unit
        has_fractions = any(isinstance(each, float) and not each.is_integer() for each in self._times)
        if length / 2 < last <= length * 2:
            return "seconds"
        if usual and (usual == "minutes" or not has_fractions):
            return usual
        if self._answers.frame_rate and not has_fractions:
            return "frames" if self._reaches_end(last / self._answers.frame_rate, 0.5) or not length else None
        if length and self._reaches_end(last * 60, 0.1):
            return None
        if last <= (length or (DAY if has_fractions else LONGEST_IN_SECONDS)):
            return "seconds"
        if self._reaches_end(last / 1000, 0.1):
            return "milliseconds"
        return "frames" if self._own_rate and self._reaches_end(last / self._own_rate, 0.02) else None

    def _find_rate(self, *, has_ends: bool) -> float:
        column = self._table.first("fps")
        offers = {
            "as was asked": self._answers.frame_rate,
            "as the table says": parse_rate(self._rows[0].cells[column.index]) if column else None,
            "the video's own rate": self._own_rate if self._own_rate_fits(has_ends) else None,
            "as in the last table with these columns": self._usual_rate(),
        }
        for origin, rate in offers.items():
            if rate:
                self._notes.append(f"its frames were counted at {rate:g} a second, {origin}.")
                return rate
        cause = "its times are in frames, and there is no video with one rate to count them by."
        if self._own_rate:
            labelled, length = (clock(round(each * SECOND)) for each in (self._last / self._own_rate, self._length))
            cause = f"at the video's own {self._own_rate:g} frames a second it runs to {labelled}, not {length}."
            cause += f" At {fitting:g} it would fit." if (fitting := self._fitting_rate()) else ""
        raise Refusal(f"{cause} Give the rate of its frame numbers (--frame-rate).")

    def _own_rate_fits(self, has_ends: bool) -> bool:
        if not self._own_rate or self._unit != "frames":
            return True
        seconds = self._last / self._own_rate
        is_short = seconds < self._length * 0.98 - 2 and (has_ends or len(self._rows) > 50)
        return not self._overruns(seconds) and not (is_short and self._fitting_rate())

    def _usual_rate(self) -> float | None:
        rate = self._answers.usual_frame_rate
        is_doubtful = rate and (self._overruns(self._last / rate) or self._fitting_rate() not in (None, rate))
        return None if is_doubtful else rate

    def _fitting_rate(self) -> float | None:
        miss, rate = min((abs(self._last / rate - self._length), rate) for rate in USUAL_RATES)
        return rate if self._length and miss < 1 + self._length / 100 else None

    def _find_clock_size(self) -> float:
        """A spreadsheet takes a typed 12:30 for half past twelve, and saves it as 12:30:00."""
        seconds = [each.seconds for each in self._times if isinstance(each, Clock) and not each.is_time_of_day]
        if not seconds or any(each % 60 for each in seconds) or self._answers.time_zero:
            return 1
        is_too_long = max(seconds) > (self._length * 2 or DAY / 2)
        if is_too_long and min(seconds) < 3600 and not self._overruns(max(seconds) / 60):
            self._notes.append("times such as 12:30:00 were read as minutes and seconds, as they were surely typed.")
            return 1 / 60
        return 1

    def _find_zero(self) -> float:
        column = self._table.first("zero")
        offset = self._rows[0].cells[column.index] if column else self._table.above("zero")
        if said := self._answers.time_zero or offset:
            if (zero := cells.time(said.replace(",", "."))) is None:
                raise Refusal(f"“{said[:40]}” is not a time.")
            return self._seconds(zero, self._unit)
        is_dated = any(isinstance(each, Clock) and each.is_time_of_day for each in self._times)
        is_clock = not isinstance(self._times[0], float)
        if is_dated or (is_clock and 0 < self._length <= min(self.starts)):
            raise Refusal(
                f"its times begin at {clock(round(min(self.starts) * SECOND))}, so they do not count from the video's "
                "start. Give the time of the first frame (--time-zero)."
            )
        return 1 / self._rate if self._unit == "frames" and min(self.starts) == 1 / self._rate else 0  # counted from 1

    def _overruns(self, seconds: float) -> bool:
        return 0 < self._length < (seconds - 2) / 1.02

    def _reaches_end(self, seconds: float, share: float) -> bool:
        return abs(seconds - self._length) < share * self._length


def _last_number(starts: list[Time | None], ends: Sequence[Time | None], end: Column | None) -> float:
    """How far the bare numbers reach. `end` is the column of ends or durations, if it shares their unit."""
    numbers = [[each if isinstance(each, float) else 0.0 for each in times] for times in (starts, ends)]
    if end:
        return max(map(add if end.role == "duration" else max, *numbers))  # type: ignore[no-any-return]
    steps = {after - before for before, after in pairwise(numbers[0])}
    return max(numbers[0]) + (max(steps) if len(steps) == 1 and len(starts) > 2 else 0)  # a last sample lasts too


def _includes_last_frames(starts: Iterable[Time | None], ends: Iterable[Time | None]) -> bool:
    """As in 1-10 and 11-20, unless neighbours share a number, as in 0-10 and 10-20."""
    pairs = sorted(pair for pair in zip(starts, ends, strict=True) if all(isinstance(each, float) for each in pair))
    gaps = [after[0] - before[1] for before, after in pairwise(pairs)]  # type: ignore[operator]
    return bool(pairs) and gaps.count(1) >= gaps.count(0)


def _since(zero: float, seconds: float) -> float:
    """An operation may run past midnight."""
    return seconds - zero + (DAY if seconds - zero < -DAY / 2 else 0)
