from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotations.errors import Refusal
from indexer.models import Recording
from indexer.watching import grouping, names

MIDNIGHT, MINUTE = datetime(2031, 5, 17, tzinfo=UTC), timedelta(minutes=1)


def operations(*files):
    """From (name, the minute at which it was closed, its minutes), in the order of their arrival."""
    taken = []
    for file_name, closed, minutes in files:
        name = names.read(file_name)
        new = Recording(
            place=file_name,
            series=name.label,
            counter=name.counter,
            started_at=name.stamp or MIDNIGHT + (closed - minutes) * MINUTE,
            is_stamped=bool(name.stamp),
            duration_us=minutes * 60 * 10**6,
        )
        known = grouping.by_times(new, name, [each for each in taken if each.series == new.series], 15 * MINUTE)
        new.operation_id = known or max((each.operation_id for each in taken), default=0) + 1
        taken.append(new)
    return [each.operation_id for each in taken]


@pytest.mark.parametrize(
    "pattern",
    [
        "{:%Y%m%d_%H%M%S}.mp4",
        "OR3_{:%Y%m%d%H%M%S}_ch1.MP4",
        "{:%Y-%m-%d %H-%M-%S}.mkv",
        "{:%Y-%m-%dT%H.%M.%S}.123.mov",
        "Recording {:%Y-%m-%d at %-I.%M.%S\u202f%p}.mov",
        "{:%d.%m.%Y_%Hh%Mm%Ss}.avi",
        "Doe_J_1234567_{:%m%d%Y_%H%M%S}.mpg",
    ],
)
def test_a_time_in_the_name_counts_however_it_is_written_and_whenever_the_file_was_copied(pattern):
    starts = [MIDNIGHT + minute * MINUTE for minute in (700, 730, 760, 820, 850)]
    assert operations(*((pattern.format(start), 5000, 30) for start in starts)) == [1, 1, 1, 2, 2]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        # Two theatres at once, and two patients one after the other.
        ([("or1_001.mp4", 30, 30), ("or2_001.mp4", 31, 30), ("or1_002.mp4", 60, 30)], [1, 2, 1]),
        ([("1234567.mp4", 30, 30), ("1234568.mp4", 35, 5), ("Doe_1.mp4", 40, 5), ("Roe_2.mp4", 45, 5)], [1, 2, 3, 4]),
        # Every part has the time at which its operation began.
        ([(f"20310517_{at}.mp4", 0, 30) for at in ("090000_1", "090000_2", "100500_1", "120000_1")], [1, 1, 1, 2]),
        # A part that is overtaken, and one that is days late.
        ([("VID001.mp4", 30, 30), ("VID003.mp4", 70, 10), ("VID002.mp4", 900, 30)], [1, 1, 1]),
        ([("VID001.mp4", 30, 30), ("VID003.mp4", 100, 30)], [1, 2]),
        ([("Doe part 2 of 2.mp4", 30, 30), ("DOE Part 1 of 2.mp4", 5000, 30)], [1, 1]),
        # The counter starts again.
        ([("part1.mp4", 30, 30), ("part1.mp4", 100, 30), ("part2.mp4", 130, 30)], [1, 2, 2]),
        # Copied together, under a name that is one operation's.
        ([("Doe_1234567_001.mp4", 90, 30), ("Doe_1234567_002.mp4", 90, 30)], [1, 1]),
        ([("case12_1.mp4", 90, 30), ("case12_2.mp4", 90, 30)], [1, 1]),
        ([("OR1_20310517_0830_1.mp4", 90, 30), ("OR1_20310517_0830_2.mp4", 90, 30)], [1, 1]),
        # The number is a patient's, or a theatre's.
        ([("Pt 12.mp4", 30, 30), ("Pt 13.mp4", 200, 30)], [1, 2]),
        ([(f"20310517_{at}.mp4", 0, 30) for at in ("090000_OR1", "090000_OR2", "093000_OR1")], [1, 2, 1]),
        # The next patient begins just when a third part would have, had the second been a full one.
        ([("VID001.mp4", 30, 30), ("VID002.mp4", 35, 5), ("VID003.mp4", 90, 30)], [1, 1, 2]),
        # Yesterday's operation lacks the number that today's has reached.
        (
            [("VID001.mp4", 30, 30), ("VID003.mp4", 40, 5), ("VID001.mp4", 1500, 30), ("VID002.mp4", 1530, 30)],
            [1, 1, 2, 2],
        ),
    ],
)
def test_recorders_habits(files, expected):
    assert operations(*files) == expected


@pytest.mark.parametrize(
    "pattern", ["video0{}", "Lap chole {}", "OR1_00{}", "20310517_{}", "17052031_{}", "20310517_090{0}00_1234{0}"]
)
def test_files_that_overlap_and_are_only_numbered_are_not_guessed_at(pattern):
    with pytest.raises(Refusal, match="Give each operation a subfolder"):
        operations((pattern.format(1) + ".mp4", 90, 40), (pattern.format(2) + ".mp4", 91, 40))


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.integers(16, 300), st.lists(st.tuples(st.integers(0, 15), st.integers(1, 60)), min_size=1)))
)
def test_a_day_of_operations_is_cut_at_its_long_breaks_and_nowhere_else(day):
    files, expected, minute = [], [], 0
    for number, (turnover, parts) in enumerate(day[:4], 1):
        minute += turnover
        for pause, length in parts[:5]:
            minute += pause + length
            files.append((f"VID{len(files):03}.mp4", minute, length))
            expected.append(number)
    assert operations(*files) == expected
