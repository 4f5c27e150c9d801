"""However a table is laid out, and however its times are written, it says the same."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotations.errors import Refusal
from annotations.formats.label_studio.controls import Wishes
from annotations.formats.label_studio.reading import Original
from annotations.formats.listings import Answers, NotLabels, Recording
from annotations.formats.tables import cells, reading
from annotations.segments import SECOND

VIDEO = Recording(100 * SECOND, 25)


def read(text, recording=VIDEO, encoding="utf-8", **answers):
    original = Original.of("a.csv", text.encode(encoding))
    (table,) = reading.find_tables(original, lambda _: Answers(**answers))
    (listing,) = reading.listings(original, table, Wishes())
    annotation = listing.annotation(recording)
    regions = sorted((each.start_us / SECOND, each.end_us / SECOND, *each.labels) for each in annotation.regions)
    return regions + sorted((each.name, each.start_us / SECOND, each.end_us / SECOND) for each in annotation.events)


def per_frame(first):
    return "Frame\tPhase\n" + "".join(f"{first + n}\t{'Cut.Hook' if n < 1560 else 'Close'}\n" for n in range(2500))


SAME = {
    "seconds": "start,end,label\n0,62.4,Cut.Hook\n62.4,100,Close",
    "levels": "Action;Phase;From (s);To (s)\r\nHook;Cut;0;62,4\r\n;Close;62,4;100\r\n;;;\r\nTotal;;62,4;162,4",
    "duration": "Operation of Monday\n\nOnset,Duration (ms),Label\n0:00,62400,Cut.Hook\n1:02.4,37600,Close",
    "milliseconds": 'start,end,label\n0,"62,400",Cut.Hook\n"62,400","100,000",Close',
    "units below": "start,end,label\n(ms),(ms),\n0,62400,Cut.Hook\n62400,100000,Close",
    "starts": "time|label\n00:00:00|Cut.Hook\n00:01:02,400|Close",
    "starts and an end": "time,label\n1m 2.4s,Close\n0s,Cut.Hook\n100s,End",
    "timecode": "In,Out,Name\n00:00:00:00,00:01:02:10,Cut.Hook\n00:01:02:10,00:01:40:00,Close",
    "last frames": "startFrame,endFrame,label\n1,1560,Cut.Hook\n1561,2500,Close",
    "shared frames": "start_frame,end_frame,label\n0,1560,Cut.Hook\n1560,2500,Close",
    "frames from 0": per_frame(0),
    "frames from 1": per_frame(1),
    "no header": "0\t62.4\tCut.Hook\n62.4\t100\tClose",
    "open end": "start,end,what\n0,62.4,Cut.Hook\n62.4,,Close",
    "boris": "Time offset (s),10\n\nTime,Behavior,Modifier #1,Status\n10,Cut,Hook,START\n72.4,Cut,Hook,STOP\n"
    "72.4,Close,None,START\n110,Close,None,STOP",
}


@pytest.mark.parametrize("layout", SAME)
def test_every_layout_gives_the_same_timeline(layout):
    assert read(SAME[layout], encoding="utf-16") == [(0, 62.4, "Cut.Hook"), (62.4, 100, "Close")]


def test_events_come_from_named_columns_from_ticks_and_from_points():
    assert read("time,phase,event\n0,Cut,\n5,,Clip\n50,Close,Clip") == [
        *[(0, 50, "Cut"), (50, 100, "Close")],
        *[("Clip", 5, 5), ("Clip", 50, 50)],
    ]
    assert read("start,end,label,Smoke\n0,4,Cut,x\n4,9,Close,yes\n6,6,Clip,\n9,12,Cut,")[-2:] == [
        ("Clip", 6, 6),
        ("Smoke", 0, 9),
    ]
    assert read("frame,A,B\n0,1,0\n25,1,1\n50,0,1\n75,0,0\n100,0,1\n250,0,1") == [
        *[("A", 0, 2), ("B", 1, 3)],
        *[("B", 4, 5), ("B", 10, 11)],
    ]


def test_times_that_a_spreadsheet_or_a_wall_clock_has_changed():
    assert read("start,end,label\n00:00:00,01:30:00,A") == [(0, 90, "A")]
    assert read("start,end,label\n23:59:50,00:00:20,A", time_zero="23:59:40") == [(10, 40, "A")]
    assert cells.time("00:10:00;00").at(29.97) == pytest.approx(600, abs=0.001)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("start,end,label\n0,700,A", "seconds, milliseconds or frames"),
        ("frame,label\n0,A\n1000,B\n3000,C", "At 30 it would fit"),
        ("start,end,label\n09:12:10,09:13:05,A", "time of the first frame"),
        ("start,end,label\n0,5,A\n9,7,B", "row 3 ends before"),
        ("start,end,label\n0,5,A\n#REF!,7,B", "row 3 has “#REF!”"),
        ("start;end;label\n0;50;A\n50;1.234;B", "decimal mark or a thousands"),
        ("start,end,one,two\n0,5,A,B", "which column holds the labels"),
        ('start,end,label\n0,5,"A\n5,6,B', "quotes"),
        ("start,end,label\n0,5,A,B", "more cells"),
        ("time,label,status\n1,A,STOP", "has not started"),
        ("frame,A,B,C\n0,0,1,0\n1,1,0,1\n2,1,1,2", "row 4 has “2”"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_refused_with_its_cause(text, cause):
    with pytest.raises(Refusal, match=cause):
        read(text)


def test_a_log_of_measurements_is_not_labels():
    with pytest.raises(NotLabels):
        read("time,x,y,clutch\n0,1.5,2.5,0\n1,1.6,2.4,1")


@pytest.mark.parametrize("heading", ["Surgeon", "Lead surgeon", "SURGEON NAME", "Operator"])
def test_the_names_on_a_theatre_list_do_not_become_labels(heading):
    with pytest.raises(Refusal):
        read(f"Start,End,{heading}\n0:10,0:40,A\n0:50,1:20,B")


@settings(max_examples=60, derandomize=True)
@given(st.lists(st.sampled_from([*'",;\t\n:.-e ', "start", "end", "frame", "label", "event", "0", "1", "25", "A"])))
def test_any_table_is_read_or_refused(pieces):
    for header in ("", "start,end,label\n0,1,", "frame,event\n", "time,A\n0,"):
        try:
            found = read(header + "".join(pieces))
        except Refusal:
            continue
        assert all(
            0 <= start <= end for start, end in ([it for it in each if not isinstance(it, str)] for each in found)
        )
