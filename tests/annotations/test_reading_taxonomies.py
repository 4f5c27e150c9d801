"""Lists, tables and configs, as people paste and save them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotations.errors import Refusal
from annotations.formats.taxonomies.reading import read_file, read_text
from tests.indexer.cases.test_details import cell, workbook

LEAVES = ["Setup.Scope.Insert", "Setup.Scope.Wait", "Setup.Site.Wash", "Close.Close"]
INDENTED = "Setup\n\tScope\n\t\tInsert\n\t\tWait\n\tSite\n\t\tWash\nClose\n\tClose\n"
MERGED = "Setup\tScope\tInsert\n\t\tWait\n\tSite\tWash\nClose\tClose\t\n"


def leaves(offer):
    names = [".".join(entry.path) for entry in offer.entries]
    return [name for name in names if not any(other.startswith(f"{name}.") for other in names)]


def marked(*markers):
    return "\n".join(f"{marker}{name}" for marker, name in zip(markers, INDENTED.split(), strict=True))


@pytest.mark.parametrize(
    "text",
    [
        INDENTED,
        INDENTED.replace("\t", "  ").replace("\n", " \r\n\r\n"),
        INDENTED.replace("\t", "\xa0\xa0\xa0"),
        INDENTED.replace("\t", " "),
        INDENTED.replace("\t", "  ", 3),
        INDENTED.replace("\t", ","),
        INDENTED.replace("\t", "    ").replace("Close", " Close", 1),
        "Our labels\n" + INDENTED,
        "Rectal surgery\n\n" + INDENTED,
        marked("", "- ", "  \u2013 ", "  \u2014", "- ", "  * ", "", "- "),
        marked("•\t", "o\t", "\uf0a7\t", "\uf0a7\t", "o\t", "\uf0a7\t", "•\t", "o\t"),
        marked("1.\t", "a.\t", "i.\t", "ii.\t", "b.\t", "i.\t", "2.\t", "a.\t"),
        marked("1 ", "1.1 ", "1.1.1 ", "1.1.2 ", "1.2 ", "1.2.1 ", "2 ", "2.1 "),
        marked("1) ", "   (a) ", "      - ", "      - ", "   (b) ", "      - ", "2) ", "   (a) "),
        marked("# ", "## ", "- ", "- ", "## ", "- ", "# ", "## "),
        "\n".join(LEAVES),
        "Label\n" + "\n".join(LEAVES).replace(".", " > "),
        "\n".join(LEAVES).replace(".", ","),
        MERGED,
        "```\nPhase|Task|Action\n:--|:--|:--\n" + MERGED.replace("\t", "|") + "```",
        "Version 2\t\t\n\nPhase\tTask\tAction\n" + MERGED,
        "Phase;Task;Action\n" + MERGED.replace("\t", ";"),
        "No,Action,Phase,Task\n1,Insert,Setup,Scope\n2,Wait,,\n3,Wash,Setup,Site\n4,,Close,Close",
    ],
)
def test_every_way_of_writing_it_gives_the_same_labels(text):
    assert leaves(read_text(text)) == leaves(read_file(text.encode("utf-16"))) == LEAVES


def test_a_workbook_gives_labels_definitions_and_rules():
    rows = [["Phase", "Task", "Definition", "Start rule", "Owner"], ["Setup", "", "Before\nall.", "Port in", "Al"]]
    rows.append(["", "Scope", "", "", ""])
    offer = read_file(workbook(*([cell("string", "string-value", text) for text in row] for row in rows)))
    assert leaves(offer) == ["Setup.Scope"]
    assert offer.entries[0].texts == {"meaning": "Before\nall.", "starts": "Port in"}
    assert "Left out: Owner" in offer.notes[0]


def test_names_that_only_look_like_markup_stay_whole():
    names = ["30 degree scope", "Clipping, cutting", "X-ray", "A stitch", "Ödem"]
    assert leaves(read_text("\n".join(names))) == names


def test_a_config_gives_nested_labels_and_events():
    offer = read_text("""<View><Labels name="phase"><Label value="Setup" hint="First"/><Label value="Cut"/></Labels>
        <Taxonomy name="more" perRegion="true"><Choice value="Cut"><Choice value="Deep"/></Choice></Taxonomy>
        <Choices name="how" perRegion="true" whenLabelValue="Setup"><Choice value="Scope"/></Choices>
        <Labels name="action"><Label value="Wash"/></Labels><Labels name="events"><Label value="Smoke"/></Labels>
        </View>""")
    assert (leaves(offer), list(offer.event_types)) == (["Cut.Deep", "Setup.Scope"], ["Smoke"])
    assert offer.entries[0].texts == {"meaning": "First"}
    assert "“action”" in offer.notes[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("A\n        B\n    C", "Line 3: “C” is not indented like"),
        ("Cut\n\tClip a. cystica", "Line 2: “Clip a. cystica” has a dot"),
        ("Cut\tFrom the first touch of the hook until it leaves", "Add a first row of headings"),
        ("Label,Parent\nScope,Setup", "“Parent” cannot be followed"),
        ('Phase,Task\n"Cut,Deep\n', "quotes do not pair up"),
        ("<View><Labels>", "not valid XML"),
        ('[{"id": 1}]', "This is JSON"),
        (" \n", "No labels were found"),
        pytest.param("a\n" * 10_001, "up to 10,000 lines", id="long"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(text, cause):
    with pytest.raises(Refusal, match=cause):
        read_text(text)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from(["", "- ", "1. "])), min_size=1, max_size=12))
def test_any_indented_tree_is_read_back(items):
    lines, paths, path = [], [], ()
    for number, (depth, _) in enumerate(items):
        path = (*path[:depth], f"Name {number}")
        lines.append("   " * (len(path) - 1) + items[0][1] + path[-1])
        paths.append(path)
    assert [entry.path for entry in read_text("\n".join(lines)).entries] == paths
