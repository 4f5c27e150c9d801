"""Tables and ELAN files, from the folder to the timeline."""

import shutil
from html import escape
from zipfile import ZipFile

import pytest
from django.core.management import CommandError
from playwright.sync_api import expect

from annotations import review
from annotations.models import Case
from annotations.segments import SECOND
from annotations.taxonomy.lookup import Taxonomy
from tests.factories import numbered_video, task
from tests.indexer.ingest.exports import events_of, labels_of, write
from tests.indexer.ingest.test_browser import choose, press

HEADER = "case,part,start,end,part_start,part_end,{},confidence\n"
EAF = """<ANNOTATION_DOCUMENT VERSION="3.0"><HEADER>
<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/x/2.mp4" TIME_ORIGIN="1000"/></HEADER><TIME_ORDER>
<TIME_SLOT TIME_SLOT_ID="t1" TIME_VALUE="0"/><TIME_SLOT TIME_SLOT_ID="t2"/>
<TIME_SLOT TIME_SLOT_ID="t3" TIME_VALUE="8000"/></TIME_ORDER>
<TIER TIER_ID="c" PARENT_REF="b">{}{}</TIER><TIER TIER_ID="a">{}</TIER><TIER TIER_ID="b" PARENT_REF="a">{}{}</TIER>
<TIER TIER_ID="Adverse events">{}</TIER></ANNOTATION_DOCUMENT>"""


def elan(number, value, **place):
    tag = "ALIGNABLE_ANNOTATION" if "TIME_SLOT_REF1" in place else "REF_ANNOTATION"
    attributes = " ".join(f'{name}="{said}"' for name, said in place.items())
    inner = f"<ANNOTATION_VALUE>{value}</ANNOTATION_VALUE>"
    return f'<ANNOTATION><{tag} ANNOTATION_ID="a{number}" {attributes}>{inner}</{tag}></ANNOTATION>'


def folder_of(path):
    """Two parts of 10 s, at one frame a second."""
    path.mkdir()
    for number in (1, 2):
        shutil.copy(numbered_video(10, number, rate=1), path / f"{number}.mp4")
    return path


def test_a_table_of_instruments_joins_an_export_and_is_asked_about_once(scopeline, tmp_path):
    table = "Frame\tHook\tBag\tClip\n" + "".join(f"{25 * n}\t{int(8 <= n < 13)}\t{int(n > 11)}\t0\n" for n in range(20))
    one, two = folder_of(tmp_path / "one"), folder_of(tmp_path / "two")
    write(one / "export.json", [task("1.mp4", [(0, 10, "Cut")])])
    write(one / "tools.txt", table)
    with pytest.raises(CommandError, match="At 25 it would fit"):
        scopeline("ingest", one)
    assert "New event types: Hook, Bag, Clip." in scopeline("ingest", one, "--frame-rate=25")
    assert labels_of("one") == [(0, 10, "Cut")]
    assert events_of("one") == [(8, 10, "Hook"), (10, 13, "Hook"), (12, 20, "Bag")]
    case = Case.objects.get()
    assert sum(each.duration_us for each in review.trusted_events(case, Taxonomy(case.project))[1]) == 3 * 20 * SECOND
    assert "one: unchanged" in scopeline("ingest", one)
    write(two / "tools.txt", table + "\n")
    scopeline("ingest", two)
    assert events_of("two") == events_of("one")


def test_a_table_of_many_cases_waits_for_their_videos_and_overlaps_meet_across_a_join(scopeline, tmp_path):
    table = write(tmp_path / "all.csv", "Case,Start,End,Phase\nop,0,11,Cut\n,7,20,Close\nother,0,5,Cut")
    scopeline("ingest", table)
    assert (labels_of("op"), labels_of("other")) == ([(0, 9, "Cut"), (9, 20, "Close")], [(0, 5, "Cut")])
    scopeline("ingest", folder := folder_of(tmp_path / "op"))
    assert labels_of("op") == [(0, 9, "Cut"), (9, 10, "Close"), (10, 20, "Close")]
    assert list(map(str, Case.objects.get(name="op").parts.all())) == ["1.mp4", "2.mp4"]

    shutil.copy(table, folder)
    assert "also lists other cases" in scopeline("ingest", folder)
    with pytest.raises(CommandError, match="third is not one of them"):
        scopeline("ingest", table, "--case=third")

    write(tmp_path / "numbered.csv", HEADER.format("label") + "op,Part 2,11,12,1,2,Cut,\n")
    scopeline("ingest", tmp_path / "numbered.csv")
    assert labels_of("op")[-1] == (11, 12, "Cut")


def test_scopelines_own_tables_come_back_exactly_and_a_models_labels_stay_untrusted(scopeline, tmp_path):
    labels = HEADER.format("label") + (
        "'=a,z.mp4,3.000001,4.5,1.000001,2.5,'-Cut.Hook,\n'=a,b.mp4,700,701,0,1,Close,\n'=a,b.mp4,701,702,1,2,Close,\n"
        "guess,a.mp4,0,1,0,1,Close,0.25\nhalf,a.mp4,0,1,0,1,Close,\nhalf,a.mp4,1,2,1,2,Close,0.5\n"
    )
    events = HEADER.format("event") + (
        "'=a,z.mp4,3,3,1,1,Clip,\n'=a,z.mp4,4,9,2,7,Out of body,0.9\n'=a,b.mp4,700,705,0,5,Smoke,\n"
    )
    files = write(tmp_path / "x.csv", labels), write(tmp_path / "x.events.csv", events)
    scopeline("ingest", *files)
    assert (scopeline("export", "--format=csv"), scopeline("export", "--format=events")) == (labels, events)
    assert [case.trusted_revision is None for case in Case.objects.order_by("pk")] == [False, True, True]
    assert "updated" not in scopeline("ingest", *files)


def test_elan_tiers_become_levels_and_events_in_the_part_that_they_name(scopeline, tmp_path):
    folder = folder_of(tmp_path / "op")
    annotations = (
        elan(6, "Wash", ANNOTATION_REF="a3", PREVIOUS_ANNOTATION="a5"),
        elan(5, "Hook", ANNOTATION_REF="a3"),
        elan(1, "Cut", TIME_SLOT_REF1="t1", TIME_SLOT_REF2="t3"),
        elan(2, "Mark", TIME_SLOT_REF1="t1", TIME_SLOT_REF2="t2"),
        elan(3, "Mucosa", TIME_SLOT_REF1="t2", TIME_SLOT_REF2="t3"),
        elan(4, "Bleeding", TIME_SLOT_REF1="t1", TIME_SLOT_REF2="t3"),
    )
    write(folder / "labels.eaf", EAF.format(*annotations))
    scopeline("ingest", folder)
    assert labels_of("op") == [(11, 15, "Cut.Mark"), (15, 17, "Cut.Mucosa.Hook"), (17, 19, "Cut.Mucosa.Wash")]
    assert events_of("op") == [(11, 19, "Bleeding")]
    write(folder / "labels.eaf", EAF.format(*annotations).replace('"t3" TIME', '"t9" TIME'))
    with pytest.raises(CommandError, match=r"labels\.eaf: this ELAN file is damaged"):
        scopeline("ingest", folder)


def test_the_preview_asks_what_a_workbooks_columns_hold_and_remembers(project, admin, sign_in, scopeline, tmp_path):
    def workbook(file, *rows):
        def cell(value):
            if isinstance(value, str):
                return (
                    f'<table:table-cell office:value-type="string"><text:p>{escape(value)}</text:p></table:table-cell>'
                )
            return f'<table:table-cell office:value-type="time" office:time-value="PT00H00M{value:02}S"/>'

        body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
        with ZipFile(file, "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
            archive.writestr(
                "content.xml",
                f'<office:spreadsheet><table:table table:name="A">{body}</table:table></office:spreadsheet>',
            )
        return file

    headings = ["Start", "End", "Who", "<b>What"]
    page = sign_in(admin)
    choose(page, project, [workbook(tmp_path / "a.ods", headings, [0, 5, "Kim", "Cut"])], "op")
    press(page, "Upload")
    expect(page.get_by_text("which column holds the labels")).to_be_visible()
    page.get_by_label("What <b>What holds").select_option("label")
    press(page, "Update preview")
    press(page, "Import 1 case")
    assert labels_of("op") == [(0, 5, "Cut")]
    scopeline("ingest", workbook(tmp_path / "next.ods", headings, [2, 9, "Kim", "Close"]))
    assert labels_of("next") == [(2, 9, "Close")]


def test_real_boris_and_elan_files(scopeline, sample_data):
    folder = sample_data / "other-labels"
    scopeline("ingest", folder / "boris-tabular.csv", folder / "boris-aggregated.tsv")
    assert labels_of("observation #1") == [
        (3.3, 7.75, "s"),
        (9.9, 16.2, "s"),
        (18.35, 24.475, "s"),
        (38.425, 46.1, "s"),
    ]
    assert labels_of("observation #2")[-1] == (317.39, 320.365, "s")
    assert [start for start, *_ in events_of("observation #2")][:4] == [32.825, 34.15, 34.925, 299.715]
    with pytest.raises(CommandError, match="it has the tiers K-Spch, W-Spch"):
        scopeline("ingest", folder / "elan-tiers.eaf")
    scopeline("ingest", folder / "elan-tiers.eaf", "--levels=W-Words,W-POS")
    assert labels_of("elan-tiers")[:2] == [(0.78, 1.34, "so"), (1.34, 1.57, "you.pro")]
