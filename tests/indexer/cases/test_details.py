import io
from contextlib import suppress
from datetime import date
from zipfile import ZipFile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given
from hypothesis import strategies as st

from annotations.errors import Refusal
from indexer.cases.dates import read_dates
from indexer.cases.details import details_of
from indexer.cases.details_sheet import read_sheet
from tests.factories import make_case

CLEAN = 'case,surgeon,date,tags\nA-1,Surgeon Ä,2024-02-01,"redo, teaching"\n2,Surgeon B,2024-02-25,\n'


def meaning(sheet):
    return [(row.case, row.details) for row in sheet.rows]


def workbook(*rows):
    """An OpenDocument spreadsheet, from each cell's XML."""
    table = "".join(f"<table:table-row>{''.join(row)}</table:table-row>" for row in rows)
    file = io.BytesIO()
    with ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest></manifest:manifest>")
        archive.writestr(
            "content.xml", f'<office:spreadsheet><table:table table:name="A">{table}</table:table></office:spreadsheet>'
        )
    return file.getvalue()


def cell(kind, attribute, value):
    return f'<table:table-cell office:value-type="{kind}" office:{attribute}="{value}"></table:table-cell>'


def upload(admin, project, text, **options):
    file = SimpleUploadedFile("cases.csv", text.encode())
    return admin.post(f"/api/projects/{project.pk}/case-details/", {"file": file, **options}, format="multipart").data


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r").encode(),
        "CASE\tSurgeon\tDate\tTags\r\nA-1\tSurgeon Ä\t1 Feb 2024\tredo;teaching\r\n2\tSurgeon B\t25-Feb-24\r\n".encode(
            "utf-16"
        ),
        "Audit, 2024\n\n;Tags;Case ID;Date of operation;Surgeon \n;redo,teaching; A-1;01.02.2024;Surgeon  Ä\n;;;;\n"
        ";;2;25.2.24 09:30;Surgeon B\n;;Total: 2".encode(),
        CLEAN.replace("2024-02-01", "2/1/2024").replace("2024-02-25", "2/25/2024").encode(),
    ],
)
def test_a_sheet_as_people_save_it_means_the_same(content):
    assert meaning(read_sheet("a.csv", content)) == meaning(read_sheet("a.csv", CLEAN.encode()))


def test_a_workbook_gives_its_numbers_and_dates_as_they_show():
    header = [cell("string", "string-value", name) for name in ("Case", "Date")]
    [row] = read_sheet(
        "a.ODS", workbook(header, [cell("float", "value", 12), cell("date", "date-value", "2024-02-01")])
    ).rows
    assert (row.case, row.details.operated_on) == ("12", date(2024, 2, 1))


@given(
    st.lists(st.dates(date(1990, 1, 1), date(2040, 1, 1)), max_size=3),
    st.sampled_from(["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %B %Y", "%b %d, %Y"]),
)
def test_dates_are_read_rightly_or_not_at_all(days, spelling):
    cells = {line: day.strftime(spelling) for line, day in enumerate(days, 2)}
    unsettled = all(day.day <= 12 for day in days) and any(day.day != day.month for day in days)
    if unsettled and spelling[:5] in ("%d/%m", "%m/%d", "%d.%m"):
        with pytest.raises(Refusal, match="day or the month first"):
            read_dates(cells)
    else:
        assert list(read_dates(cells).values()) == days


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("case,date\na,2024-01-05\nb,01/02/2024", "Line 3: “01/02/2024” could have the day or the month first"),
        ("case,date\na,13/01/2024\nb,01/13/2024", "order of the others"),
        ("case,date\na,24-05-06", "Line 2: “24-05-06” could have the day or the year first"),
        ("case,date\na,32/01/24", "could have the year first"),
        ("case,date\na,31/02/2024", "not a whole date"),
        ("case,date\na,March 2024", "Line 2: “March 2024” is not a whole date"),
        ("case,date\na,31/13/2024", "not a whole date"),
        ("case,date\na,45323", "not a whole date"),
        ("case,date\na,2024-02-30", "not a whole date"),
        ("case,tags\na,x\nA,y", "Lines 2 and 3 give different details"),
        ("case,tags\na,x,y", "Line 2 has more cells"),
        ('case,tags\na,"x\nb,y', "cannot be read"),
        ("case,tags\na,x\n,y", "Line 3 has details, but no case"),
        ("case,tags,Tags\na,x,y", "two columns"),
        ("case,surgeon\na,x\nb," + "y" * 101, "Line 3"),
        ("name,surgeon\na,x", "no header row"),
        ("case,surgeon\nz,x", "No row"),
        ("case,surgeon\n" + "a,x\n" * 20_000, "at most 20,000 rows"),
    ],
    ids=lambda value: value[:30],
)
def test_a_doubtful_sheet_names_its_cause_and_changes_nothing(project, admin, text, cause):
    cases = [make_case(project, name) for name in "ab"]
    assert cause in upload(admin, project, text)["detail"]
    assert list(map(details_of, project.cases.all())) == list(map(details_of, cases))


def test_details_are_edited_and_imported_without_losing_any(project, api, admin):
    first, second = (f"/api/cases/{make_case(project, name).pk}/details/" for name in ("A", "B"))
    assert api.put(first, {"surgeon": " Surgeon A", "operated_on": "", "tags": "Redo; redo,"}).data == {
        "surgeon": "Surgeon A",
        "operated_on": None,
        "tags": "Redo",
    }
    sheet = "case,surgeon,date,tags\na,,01/02/2024,\nB,SURGEON a,,REDO\nC,x,,"
    outcome = upload(admin, project, sheet, date_order="day-first")
    assert (outcome["changed"], outcome["unmatched"]) == (2, ["C"])
    assert api.get(first).data == {"surgeon": "Surgeon A", "operated_on": "2024-02-01", "tags": "Redo"}
    assert api.get(second).data == {"surgeon": "Surgeon A", "operated_on": None, "tags": "Redo"}
    assert upload(admin, project, sheet, date_order="day-first")["unchanged"] == 2


@given(
    st.lists(st.dates(date(1990, 1, 1), date(2040, 1, 1)), max_size=3),
    st.sampled_from([("day-first", "%d.%m.%y"), ("month-first", "%m/%d/%y"), ("year-first", "%y-%m-%d")]),
)
def test_two_digit_years_are_read_in_the_order_chosen_and_never_guessed(days, form):
    order, spelling = form
    cells = {line: day.strftime(spelling) for line, day in enumerate(days, 2)}
    assert list(read_dates(cells, order).values()) == days
    with suppress(Refusal):
        assert list(read_dates(cells).values()) == days


def test_an_import_names_the_columns_that_it_ignored(project, admin):
    make_case(project, "a")
    outcome = upload(admin, project, "case,Consultant,tags,Empty,,\na,Surgeon A,redo,,x,")
    assert outcome["ignored_columns"] == ["Consultant", "column 5"]
    assert outcome["summary"].endswith("Columns that were not stored: Consultant, column 5.")


def test_an_edit_from_a_stale_page_keeps_a_colleagues_changes(project, api, admin):
    url = f"/api/cases/{make_case(project).pk}/details/"
    seen = api.put(url, {"surgeon": "A", "operated_on": None, "tags": "old, wrong, stale"}).data
    admin.put(url, {"surgeon": "B", "operated_on": "2024-02-01", "tags": "old, theirs, wrong"})
    merged = {"surgeon": "B", "operated_on": "2024-02-01", "tags": "mine, old, theirs"}
    for _ in range(2):
        assert api.put(url, {**seen, "tags": "old, stale, mine", "was": seen}).data == merged

    refused = api.patch(url, {"surgeon": "C", "tags": "", "was": {"surgeon": "A"}})
    assert (refused.status_code, refused.data["current"]["surgeon"]) == (409, "B")
    assert api.get(url).data == merged


def test_correcting_the_letter_case_of_a_surgeon_or_tag_holds_for_every_case(project, api):
    urls = [f"/api/cases/{make_case(project).pk}/details/" for _ in range(3)]
    for url, surgeon in zip(urls, ["mcdonald", "MCDONALD", "Other"], strict=True):
        api.patch(url, {"surgeon": surgeon, "tags": "tems"})
    api.patch(urls[0], {"surgeon": "McDonald", "tags": "TEMS"})
    stored = [api.get(url).data for url in urls]
    assert [each["surgeon"] for each in stored] == ["McDonald", "McDonald", "Other"]
    assert {each["tags"] for each in stored} == {"TEMS"}
