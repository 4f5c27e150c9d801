from itertools import pairwise

import pytest
from django.core.management import CommandError
from hypothesis import given
from hypothesis import strategies as st

from annotations.formats.label_studio.levels import Region
from annotations.formats.label_studio.reading import Annotation
from annotations.formats.label_studio.resolving import SLIVER_US, Fixes, resolve
from annotations.segments import SECOND
from tests.indexer.ingest.exports import labels_of, region, table, task_of, write

STACKED = [
    region("{action}", 0, 4, "Hook"),
    region("{action}", 4, 10.2, "Wash"),
    region("{action}", 10.2, 15, "Tie"),
    region("{action}", 15, 20, "Snip"),
    region("{phase}", 0, 10, "Cut"),
    region("{phase}", 10, 20, "Close"),
]


@pytest.fixture
def imported(scopeline, tmp_path):
    def imported(results, *options, flat=False):
        tasks = [task_of(results)]
        scopeline(
            "ingest", write(tmp_path / ("a.csv" if flat else "a.json"), table(tasks) if flat else tasks), *options
        )
        return labels_of("a")

    return imported


@pytest.mark.parametrize(
    ("texts", "labels"),
    [
        (["Cut, Mucosa,Hook", "Cut", "Close"], ["Cut.Mucosa.Hook", "Cut", "Close"]),
        (["Cut, clip", "Open"], ["Cut, clip", "Open"]),
        (["Cut.Clip, tie", "Close, dress"], ["Cut.Clip, tie", "Close, dress"]),
        (["Cut (left, right)", "Port 1,5"], ["Cut (left, right)", "Port 1,5"]),
    ],
)
def test_commas_separate_levels_only_where_the_export_uses_them_so(imported, texts, labels):
    assert [label for *_, label in imported([region("l", n, n + 1, text) for n, text in enumerate(texts)])] == labels


@pytest.mark.parametrize("flat", [False, True])
@pytest.mark.parametrize("names", [{"phase": "Phases", "action": "action"}, {"phase": "z", "action": "a"}])
def test_a_control_for_each_level_makes_paths_without_slivers(imported, names, flat):
    results = [{**each, "from_name": each["from_name"].format(**names)} for each in STACKED]
    assert imported(results, flat=flat) == [
        (0, 4, "Cut.Hook"),
        (4, 10, "Cut.Wash"),
        (10, 15, "Close.Tie"),
        (15, 20, "Close.Snip"),
    ]


def test_a_control_that_was_not_chosen_is_named(scopeline, tmp_path):
    assert "left out: action." in scopeline(
        "ingest", write(tmp_path / "a.json", [task_of(STACKED)]), "--levels=phase,x"
    )


def test_the_user_may_choose_the_controls(imported):
    assert imported(STACKED, "--levels=phase") == [(0, 10, "Cut"), (10, 20, "Close")]
    with pytest.raises(CommandError, match="No control is named tools"):
        imported(STACKED, "--levels=tools")


def test_controls_that_take_turns_are_one_level(imported):
    assert imported([region("early", 0, 5.2, "A.x"), region("late", 4.8, 9, "B.y")]) == [(0, 5, "A.x"), (5, 9, "B.y")]


def test_per_region_choices_follow_their_region_unless_the_format_lost_their_times(imported):
    results = [
        *(region("phase", 0, 6, "Cut", id="a"), region("phase", 4, 9, "Close", id="b")),
        region("action", 0, 6, "Cut", kind="choices", id="a"),
        region("task", 0, 6, "Mucosa", kind="choices", id="a"),
    ]
    with pytest.raises(CommandError, match="whose times this format loses"):
        imported(results, flat=True)
    assert imported(results) == [(0, 5, "Cut.Mucosa.Cut"), (5, 9, "Close")]


@st.composite
def regions(draw):
    start = draw(st.integers(0, 100)) * SECOND // 5
    end = start + draw(st.integers(1, 60)) * SECOND // 5
    return Region(start, end, tuple(draw(st.lists(st.sampled_from("abc"), max_size=2))), draw(st.integers(0, 2)))


@given(
    st.lists(regions(), min_size=1, max_size=12, unique_by=lambda each: (each.start_us, each.end_us, each.level)),
    st.sampled_from(["middle", "earlier", "later"]),
)
def test_any_regions_resolve_to_one_label_at_a_time(drawn, overlaps):
    stretches = resolve(Annotation("k", "1", (), 0, [], drawn), 60 * SECOND, Fixes(overlaps=overlaps)).stretches
    assert all(start < end for start, end, _ in stretches)
    assert all(left[1] <= right[0] for left, right in pairwise(stretches))
    edges = {edge for each in drawn for edge in (each.start_us, each.end_us)}
    for moment in range(SECOND // 20, 32 * SECOND, SECOND // 2):
        found = [text.split(".") for start, end, text in stretches if start <= moment < end]
        here = [each for each in drawn if each.labels and each.start_us <= moment < each.end_us]
        names = [[each.labels[0] for each in here if each.level == level] for level in range(3)]
        assert bool(found) == bool(names[0])
        assert not found or found[0][0] in names[0]
        if all(len(each) == 1 for each in names) and all(abs(moment - edge) > SLIVER_US for edge in edges):
            assert found == [[name for (name,) in names]]
